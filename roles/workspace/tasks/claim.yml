---
- name: Create gpulab_root and reserve the host for this run
  gpulab.stack.claim:
  become: "{{ gpulab_plan.become }}"
  register: __gpulab_claim

- name: Leave a machine that this run has under another name
  ansible.builtin.meta: end_host
  when: __gpulab_claim.second_name | default(false)

- name: Plan again, since another run has changed the host meanwhile
  ansible.builtin.include_tasks: again.yml
  when: __gpulab_claim.stale
