---
argument_specs:
  main:
    short_description: Install the CUDA toolkits that the host's stacks need
    description: Each comes from conda-forge or from NVIDIA's installer. Stacks with the same CUDA share one.
    options:
      cuda_toolkit_from_conda:
        type: raw
        description: >-
          The stacks whose toolkit is installed, of those that take it from conda-forge.
          A list of names. Unset: all of the host's.
      cuda_toolkit_from_runfiles:
        type: raw
        description: >-
          The same, of those that take it from NVIDIA's runfile.
          A list of names. Unset: all of the host's.
      cuda_toolkit_from_installers:
        type: raw
        description: >-
          The same, of those that take it from NVIDIA's Windows installer.
          A list of names. Unset: all of the host's.
      cuda_toolkit_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      cuda_toolkit_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
