---
# Even a skipped task costs a process for each host, and this does not.
- name: Go on with the role that imported this file, if the host has the plan that is needed
  ansible.builtin.meta: end_role
  when: not __gpulab_needs_plan

- name: Prepare the host's plan
  ansible.builtin.include_role:
    name: preflight
    tasks_from: first
