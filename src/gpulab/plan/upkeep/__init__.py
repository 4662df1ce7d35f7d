"""The plans of the other playbooks. They work from the host's own records, so they need no package source."""
