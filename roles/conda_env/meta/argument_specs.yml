---
argument_specs:
  main:
    short_description: Install conda, and each stack's Python environment
    description: An environment has its Python and its conda packages afterwards, and no framework yet.
    options:
      conda_env_conda:
        type: raw
        description: >-
          The stacks for which conda is installed. They share one, so only `[]` leaves it out.
          A list of names. Unset: all of the host's.
      conda_env_environments:
        type: raw
        description: >-
          The stacks whose environment is created.
          A list of names. Unset: all of the host's.
      conda_env_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      conda_env_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
