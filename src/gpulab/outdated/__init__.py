"""gpulab outdated: what is newer than a lock."""
