"""Source packages: taking them, reading them, and running their code in a sandbox."""
