---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace

- name: Run the user's activate_before
  ansible.builtin.include_tasks:
    file: "{{ activate_before | gpulab.stack.task_file(playbook_dir) }}"
  when: activate_before | length > 0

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

- name: Run the user's activate_after
  ansible.builtin.include_tasks:
    file: "{{ activate_after | gpulab.stack.task_file(playbook_dir) }}"
  when: activate_after | length > 0
