"""What is particular to a Linux host."""
