---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace

- name: Run the user's cudnn_before
  ansible.builtin.include_tasks:
    file: "{{ cudnn_before | gpulab.stack.task_file(playbook_dir) }}"
  when: cudnn_before | length > 0

- name: Merge cuDNN into a hard-linked copy of the toolkit
  gpulab.stack.build:
    parts:
      cudnn: "{{ cudnn_overlays }}"
  become: "{{ gpulab_plan.become }}"

- name: Run the user's cudnn_after
  ansible.builtin.include_tasks:
    file: "{{ cudnn_after | gpulab.stack.task_file(playbook_dir) }}"
  when: cudnn_after | length > 0
