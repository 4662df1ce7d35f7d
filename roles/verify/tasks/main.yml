---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace

- name: Run the user's verify_before
  ansible.builtin.include_tasks:
    file: "{{ verify_before | gpulab.stack.task_file(playbook_dir) }}"
  when: verify_before | length > 0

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

- name: Run the user's verify_after
  ansible.builtin.include_tasks:
    file: "{{ verify_after | gpulab.stack.task_file(playbook_dir) }}"
  when: verify_after | length > 0
