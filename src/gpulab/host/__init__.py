"""The program that does gpulab's work on a host. It needs Python 3.8, and nothing beyond the standard library."""
