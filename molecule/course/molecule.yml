---
# A course's packages on a bare host: with the system's packages that they need.
# The tests run site.yml themselves, since the first run has to fail.
scenario:
  test_sequence: [destroy, create, verify tests, destroy]
