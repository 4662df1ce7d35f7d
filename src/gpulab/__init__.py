"""gpulab's decisions: the catalog, the resolver, the lock, each host's plan and the verdicts."""
