"""The packages that a host has, each unpacked once."""
