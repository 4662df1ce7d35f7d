---
- name: Look at the host again
  ansible.builtin.import_role:
    name: preflight
    tasks_from: plan

- name: Write down the states that the new plan is to reach
  gpulab.stack.claim:
  become: "{{ gpulab_plan.become }}"
  register: __gpulab_claim
