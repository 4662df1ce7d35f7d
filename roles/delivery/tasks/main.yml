---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: ""

- name: Bring the files to the host, and unpack them there
  gpulab.stack.deliver:
  become: "{{ gpulab_plan.become }}"
