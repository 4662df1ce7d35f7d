"""Programs that are copied to hosts and run by a stack's own Python, which may be as old as 3.5."""

LIBRARY_FOLDER = {"linux": "lib64", "windows": "bin"}  # Inside a stack's CUDA folder.
IGNORED_CARDS = "share/gpulab_doctor/ignored-cards.txt"  # In the root. It has a bus address on each line.
GUIDE = "share/guide.txt"  # In the root.
