"""Builds: folders whose files are links into the store."""
