---
# A lab folder in git, and the schedule that `gpulab init` writes.
scenario:
  test_sequence: [destroy, create, verify, destroy]
