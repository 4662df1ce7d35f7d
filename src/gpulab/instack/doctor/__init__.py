"""gpulab-doctor. The package is copied to ROOT/share/gpulab_doctor, so its imports are relative."""
