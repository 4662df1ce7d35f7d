---
- name: Get the plan, reserve the host, and run the user's activate_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ activate_before }}"

- name: Give each verified build its name
  gpulab.stack.switch:
    stacks: "{{ activate_switches }}"
    waiting: "{{ __gpulab_probes.results | default([]) | map(attribute='waiting', default='') }}"
  become: "{{ gpulab_plan.become }}"

- name: Remove the downloads and release the host
  gpulab.stack.release:
  become: "{{ gpulab_plan.become }}"
  register: __gpulab_release

- name: Report a host that has to wait for its driver
  ansible.builtin.fail:
    msg: "{{ gpulab_plan.unfinished }}"
  when: gpulab_plan.unfinished | length > 0 and not ansible_check_mode

- name: End here, unless there is a activate_after
  ansible.builtin.meta: end_role
  when: activate_after | length == 0

- name: Run the user's activate_after
  ansible.builtin.include_tasks:
    file: "{{ activate_after | gpulab.stack.task_file(playbook_dir) }}"
