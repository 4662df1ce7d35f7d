---
argument_specs:
  main:
    short_description: Prove that each stack works
    description: It runs the probe in each stack, and records a pass on the host.
    options:
      verify_steps:
        type: raw
        description: >-
          The stacks to probe. Under `site.yml`, one with a recorded pass that still holds is left out.
          A list of names. Unset: all of the host's.
      verify_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      verify_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
