---
# Do NVIDIA's addresses still answer, has a framework had a release that the catalog lacks, and does its newest train?
name: Catalog
"on":
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: NVIDIA's addresses, script: scripts/check-catalog}
          - {name: New releases, script: .github/scripts/new_releases.py}
          - {name: The newest TensorFlow trains, script: scripts/train-series tensorflow newest}
          - {name: The newest PyTorch trains, script: scripts/train-series pytorch newest}
          - {name: The newest JAX trains, script: scripts/train-series jax newest}
    steps:
      - uses: actions/checkout@v5
      - name: Make room for a stack
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet && scripts/require-space 25 "$RUNNER_TEMP"
      - run: scripts/setup
      - name: Check
        run: .venv/bin/python ${{ matrix.script }}
