---
# Even a skipped task costs a process for each host, and this does not.
- name: Go on with the role that imported this one, if the host is ready
  ansible.builtin.meta: end_role
  when: not __gpulab_needs_plan and (not gpulab_plan.writes or __gpulab_claim.plan | default('') == gpulab_plan.id)

- name: Prepare the host's plan, unless it has the one that is needed
  ansible.builtin.import_role:
    name: preflight
    tasks_from: needed

- name: Reserve the host
  ansible.builtin.include_tasks: claim.yml
  when: gpulab_plan.writes
