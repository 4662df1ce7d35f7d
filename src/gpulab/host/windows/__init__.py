"""What is particular to a Windows host."""
