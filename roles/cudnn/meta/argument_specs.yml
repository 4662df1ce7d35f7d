---
argument_specs:
  main:
    short_description: Overlay cuDNN on a copy of each toolkit
    description: The toolkit has to be there. It is hard-linked and not changed.
    options:
      cudnn_overlays:
        type: raw
        description: >-
          The stacks whose CUDA folder is made.
          A list of names. Unset: all of the host's.
      cudnn_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      cudnn_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
