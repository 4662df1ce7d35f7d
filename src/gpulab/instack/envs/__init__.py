"""gpulab-env. It runs only on conda's Python, so its syntax is current."""
