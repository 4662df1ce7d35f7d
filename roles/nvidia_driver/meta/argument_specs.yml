---
argument_specs:
  main:
    short_description: Install, set up or repair NVIDIA's driver
    description: It reboots only as `gpulab_reboot` allows.
    options:
      nvidia_driver_reboot_timeout:
        type: int
        default: 1200
        description: Seconds to wait for a host to come back from a reboot.
      nvidia_driver_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      nvidia_driver_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
