---
# A paper's source packages: built once, and installed on two hosts, by a second controller, and from a mirror.
scenario:
  test_sequence: [destroy, create, verify, destroy]
