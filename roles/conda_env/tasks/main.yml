---
- name: Get the plan, reserve the host, and run the user's conda_env_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ conda_env_before }}"

- name: Allow long paths, which TensorFlow's own files need
  ansible.windows.win_regedit:
    path: HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem
    name: LongPathsEnabled
    data: 1
    type: dword
  when: gpulab_plan.enable_long_paths

- name: Install the system's packages that the stacks need
  gpulab.stack.apt:
    step: install
    packages: "{{ gpulab_plan.system_packages }}"
  become: true
  when: gpulab_plan.system_packages | length > 0

- name: Install conda, and create the stack's environment
  gpulab.stack.build:
    parts:
      conda: "{{ conda_env_conda }}"
      python: "{{ conda_env_environments }}"
  become: "{{ gpulab_plan.become }}"

- name: End here, unless there is a conda_env_after
  ansible.builtin.meta: end_role
  when: conda_env_after | length == 0

- name: Run the user's conda_env_after
  ansible.builtin.include_tasks:
    file: "{{ conda_env_after | gpulab.stack.task_file(playbook_dir) }}"
