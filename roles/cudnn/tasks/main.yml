---
- name: Get the plan, reserve the host, and run the user's cudnn_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ cudnn_before }}"

- name: Merge cuDNN into a hard-linked copy of the toolkit
  gpulab.stack.build:
    parts:
      cudnn: "{{ cudnn_overlays }}"
  become: "{{ gpulab_plan.become }}"

- name: End here, unless there is a cudnn_after
  ansible.builtin.meta: end_role
  when: cudnn_after | length == 0

- name: Run the user's cudnn_after
  ansible.builtin.include_tasks:
    file: "{{ cudnn_after | gpulab.stack.task_file(playbook_dir) }}"
