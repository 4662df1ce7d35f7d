---
activate_switches: null
activate_before: ""
activate_after: ""
