"""`scripts/test gpu`: the probe, the memory settings and the benchmark, in a Python that gpulab did not build."""
