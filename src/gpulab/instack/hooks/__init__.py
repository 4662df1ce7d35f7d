"""The modules that the start-up hook imports when it needs them. Each is installed in a build as _gpulab_NAME."""
