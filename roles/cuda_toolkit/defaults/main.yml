---
cuda_toolkit_from_conda: null
cuda_toolkit_from_runfiles: null
cuda_toolkit_from_installers: null
cuda_toolkit_before: ""
cuda_toolkit_after: ""
