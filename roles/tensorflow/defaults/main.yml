---
tensorflow_environments: null
tensorflow_before: ""
tensorflow_after: ""
