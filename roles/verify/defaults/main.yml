---
verify_steps: null
verify_before: ""
verify_after: ""
