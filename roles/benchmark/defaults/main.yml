---
benchmark_steps: 1000
benchmark_runs: 3
benchmark_mnist: ""
benchmark_stacks: null
benchmark_before: ""
benchmark_after: ""
