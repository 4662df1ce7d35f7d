---
conda_env_conda: null
conda_env_environments: null
conda_env_before: ""
conda_env_after: ""
