---
- name: Prepare the host's plan, unless it has the one that is needed
  ansible.builtin.include_role:
    name: preflight
    tasks_from: first
  when: __gpulab_needs_plan
