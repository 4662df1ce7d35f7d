---
- name: Get the plan, reserve the host, and run the user's prune_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_purposes: [prune, remove]
    __gpulab_before: "{{ prune_before }}"

- name: Hand the system's CUDA to a stack that stays
  gpulab.stack.switch:
  become: "{{ gpulab_plan.become }}"

- name: Withdraw stacks and delete builds
  gpulab.stack.prune:
    force: "{{ gpulab_plan.purpose == 'remove' and gpulab_remove_in_use | bool }}"
  become: "{{ gpulab_plan.become }}"
  when: gpulab_plan.writes

- name: Leave the driver to Ubuntu
  ansible.builtin.import_role:
    name: nvidia_driver
    tasks_from: leave

- name: Remove the downloads and release the host
  gpulab.stack.release:
  become: "{{ gpulab_plan.become }}"
  register: __gpulab_release

- name: End here, unless there is a prune_after
  ansible.builtin.meta: end_role
  when: prune_after | length == 0

- name: Run the user's prune_after
  ansible.builtin.include_tasks:
    file: "{{ prune_after | gpulab.stack.task_file(playbook_dir) }}"
