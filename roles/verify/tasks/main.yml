---
- name: Get the plan, reserve the host, and run the user's verify_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ verify_before }}"

- name: Probe the stack and judge it
  gpulab.stack.verify:
    stack: "{{ item }}"
    stacks: "{{ verify_steps }}"
  become: "{{ gpulab_plan.become }}"
  loop: "{{ gpulab_plan.verifications + ([] if __gpulab_trust_passes | default(false) else gpulab_plan.rechecks) }}"
  register: __gpulab_probes
  notify: Fail for a broken stack that its users keep

- name: Stop if a stack is not there to verify
  ansible.builtin.fail:
    msg: "{{ gpulab_plan.missing }}"
  when: gpulab_plan.missing | length > 0

- name: End here, unless there is a verify_after
  ansible.builtin.meta: end_role
  when: verify_after | length == 0

- name: Run the user's verify_after
  ansible.builtin.include_tasks:
    file: "{{ verify_after | gpulab.stack.task_file(playbook_dir) }}"
