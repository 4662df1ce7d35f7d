---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace

- name: Run the user's nvidia_driver_before
  ansible.builtin.include_tasks:
    file: "{{ nvidia_driver_before | gpulab.stack.task_file(playbook_dir) }}"
  when: nvidia_driver_before | length > 0

- name: Bring the driver in order
  ansible.builtin.include_tasks: change.yml
  when: gpulab_plan.may_reboot or gpulab_plan.driver_action in ['install', 'rebuild'] or gpulab_plan.driver_setup | length > 0

- name: Run the user's nvidia_driver_after
  ansible.builtin.include_tasks:
    file: "{{ nvidia_driver_after | gpulab.stack.task_file(playbook_dir) }}"
  when: nvidia_driver_after | length > 0
