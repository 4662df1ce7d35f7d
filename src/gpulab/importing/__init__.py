"""gpulab import: from another tool's file to the nearest stack that locks."""
