---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace

- name: Run the user's tensorflow_before
  ansible.builtin.include_tasks:
    file: "{{ tensorflow_before | gpulab.stack.task_file(playbook_dir) }}"
  when: tensorflow_before | length > 0

- name: Install the framework, Keras and the extra packages
  gpulab.stack.build:
    parts:
      wheels: "{{ tensorflow_environments }}"
  become: "{{ gpulab_plan.become }}"

- name: Run the user's tensorflow_after
  ansible.builtin.include_tasks:
    file: "{{ tensorflow_after | gpulab.stack.task_file(playbook_dir) }}"
  when: tensorflow_after | length > 0
