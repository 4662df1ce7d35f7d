---
argument_specs:
  main:
    short_description: Time each stack on each GPU and on the CPU
    description: It changes nothing on the host.
    options:
      benchmark_steps:
        type: int
        default: 1000
        description: The training steps of one run, each on 50 images.
      benchmark_runs:
        type: int
        default: 3
        description: The runs on each device. The result is their mean.
      benchmark_mnist:
        type: str
        default: ""
        description: The path of your `mnist.npz` on the controller. Empty means generated data.
      benchmark_stacks:
        type: raw
        description: >-
          The stacks to time.
          A list of names. Unset: all of the host's.
      benchmark_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      benchmark_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
