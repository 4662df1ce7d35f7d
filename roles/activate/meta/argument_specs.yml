---
argument_specs:
  main:
    short_description: Give each verified build its name, its kernel and its place on PATH
    description: >-
      It refuses a build that has not passed verification. It ends by removing the downloads and releasing the host.
    options:
      activate_switches:
        type: raw
        description: >-
          The stacks whose names are moved.
          A list of names. Unset: all of the host's.
      activate_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      activate_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
