---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_purposes: [prune, remove]

- name: Run the user's prune_before
  ansible.builtin.include_tasks:
    file: "{{ prune_before | gpulab.stack.task_file(playbook_dir) }}"
  when: prune_before | length > 0

- name: Hand the system's CUDA to a stack that stays
  ansible.builtin.import_role:
    name: activate
    tasks_from: switch
  vars:
    __activate_steps: "{{ gpulab_plan.switches }}"

- name: Withdraw stacks and delete builds
  gpulab.stack.prune:
    withdraw: "{{ gpulab_plan.withdrawals }}"
    keep: "{{ gpulab_plan.keep_builds }}"
    everything: "{{ gpulab_plan.everything }}"
    force: "{{ gpulab_plan.purpose == 'remove' and gpulab_remove_in_use | bool }}"
  become: "{{ gpulab_plan.become }}"
  when: gpulab_plan.writes

- name: Record the withdrawals, if the disk had no room for that before
  ansible.builtin.import_role:
    name: workspace
    tasks_from: origins

- name: Leave the driver to Ubuntu
  ansible.builtin.import_role:
    name: nvidia_driver
    tasks_from: leave

- name: Tidy up
  ansible.builtin.import_role:
    name: workspace
    tasks_from: release

- name: Run the user's prune_after
  ansible.builtin.include_tasks:
    file: "{{ prune_after | gpulab.stack.task_file(playbook_dir) }}"
  when: prune_after | length > 0
