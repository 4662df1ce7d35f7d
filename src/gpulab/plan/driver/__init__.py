"""Which driver a host needs, and the steps that give it that one."""
