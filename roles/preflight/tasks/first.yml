---
- name: Run the user's tasks, if there are any
  ansible.builtin.import_role:
    name: preflight
    tasks_from: before

- name: Check the versions file and bring the lock up to date  # noqa: run-once[task]
  gpulab.stack.lock:
    versions_file: "{{ __gpulab_versions_path }}"
    locked: "{{ gpulab_locked | bool }}"
    network: "{{ __gpulab_network }}"
    scheduled: "{{ gpulab_scheduled }}"
    unreachable: "{{ gpulab_unreachable }}"
  delegate_to: "{{ gpulab_builder or omit }}"
  become: "{{ __gpulab_builder_becomes }}"
  run_once: true  # A host with another versions file gets its lock when it is planned.
  when: __gpulab_purpose == 'site'

- name: Look and plan
  ansible.builtin.import_tasks: plan.yml

- name: Leave a host that has nothing to do
  ansible.builtin.meta: end_role
  when: gpulab_plan.group == 'gpulab_idle'  # A host with a hook is never idle.

- name: Run the user's preflight_after
  ansible.builtin.include_tasks:
    file: "{{ preflight_after | gpulab.stack.task_file(playbook_dir) }}"
  when: preflight_after | length > 0

- name: Download and verify the files on the controller
  gpulab.stack.download:
  delegate_to: "{{ gpulab_builder or omit }}"  # For source packages. Nothing else uses the connection.
  become: "{{ __gpulab_builder_becomes }}"
  when: gpulab_plan.downloads

- name: Sort the host by the work that it needs
  ansible.builtin.group_by:
    key: "{{ gpulab_plan.group }}"
  changed_when: false  # It changes the inventory of this run, not the host.
