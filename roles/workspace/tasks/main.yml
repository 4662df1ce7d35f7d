---
- name: Get the plan
  ansible.builtin.import_role:
    name: preflight
    tasks_from: needed

- name: Go on with the role that imported this one, if there is nothing to do here
  ansible.builtin.meta: end_role
  when:
    - not gpulab_plan.writes or __gpulab_claim.plan | default('') == gpulab_plan.id
    - __gpulab_before | length == 0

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

- name: Run the user's tasks before the role
  ansible.builtin.include_tasks:
    file: "{{ __gpulab_before | gpulab.stack.task_file(playbook_dir) }}"
  when: __gpulab_before | length > 0
