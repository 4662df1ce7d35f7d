"""The steps that build a host's stacks, verify them and give them their names."""
