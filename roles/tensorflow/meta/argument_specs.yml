---
argument_specs:
  main:
    short_description: Install TensorFlow, Keras and the extra packages
    description: The environment has to be there. It also installs PyTorch and JAX, for the stacks that have them.
    options:
      tensorflow_environments:
        type: raw
        description: >-
          The stacks whose packages are installed.
          A list of names. Unset: all of the host's.
      tensorflow_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      tensorflow_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
