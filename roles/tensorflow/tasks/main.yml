---
- name: Get the plan, reserve the host, and run the user's tensorflow_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ tensorflow_before }}"

- name: Install the framework, Keras and the extra packages
  gpulab.stack.build:
    parts:
      wheels: "{{ tensorflow_environments }}"
  become: "{{ gpulab_plan.become }}"

- name: End here, unless there is a tensorflow_after
  ansible.builtin.meta: end_role
  when: tensorflow_after | length == 0

- name: Run the user's tensorflow_after
  ansible.builtin.include_tasks:
    file: "{{ tensorflow_after | gpulab.stack.task_file(playbook_dir) }}"
