---
- name: Get the plan, reserve the host, and run the user's nvidia_driver_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ nvidia_driver_before }}"

- name: Bring the driver in order
  ansible.builtin.include_tasks: change.yml
  when: gpulab_plan.may_reboot or gpulab_plan.driver_action in ['install', 'rebuild'] or gpulab_plan.driver_setup | length > 0

- name: End here, unless there is a nvidia_driver_after
  ansible.builtin.meta: end_role
  when: nvidia_driver_after | length == 0

- name: Run the user's nvidia_driver_after
  ansible.builtin.include_tasks:
    file: "{{ nvidia_driver_after | gpulab.stack.task_file(playbook_dir) }}"
