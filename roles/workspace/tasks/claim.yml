---
- name: Create gpulab_root and reserve the host for this run
  gpulab.stack.claim:
    system: "{{ gpulab_system | bool }}"
    network: "{{ __gpulab_network }}"
  become: "{{ gpulab_plan.become }}"
  register: __gpulab_claim

- name: Leave a machine that this run has under another name
  ansible.builtin.meta: end_host
  when: __gpulab_claim.second_name | default(false)

- name: Plan again, since another run has changed the host meanwhile
  ansible.builtin.include_role:
    name: preflight
    tasks_from: plan
  when: __gpulab_claim.stale

- name: Repair the records that cannot be read
  gpulab.stack.repair_records:
  become: "{{ gpulab_plan.become }}"
  when: gpulab_plan.lost_records | length > 0

- name: Write down the states that this run is to reach
  ansible.builtin.import_tasks: origins.yml

- name: Note that the host is reserved
  ansible.builtin.set_fact:
    __gpulab_claimed_for: "{{ gpulab_plan.id }}"
