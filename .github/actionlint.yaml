---
self-hosted-runner:
  labels: [ubuntu-26.04]  # One of GitHub's own, which is newer than actionlint.
