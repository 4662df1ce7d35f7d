"""gpulab export: a locked stack in the formats of other tools."""
