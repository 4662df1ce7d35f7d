---
- name: Prepare the host's plan, unless it has the one that is needed
  ansible.builtin.include_tasks: first.yml
  when: __gpulab_needs_plan
