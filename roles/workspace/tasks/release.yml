---
- name: Remove the downloads and release the host
  gpulab.stack.release:
  become: "{{ gpulab_plan.become }}"
  when: __gpulab_claimed_for | default('') | length > 0 and not gpulab_plan.everything

- name: Note that a later role needs a new plan
  ansible.builtin.set_fact:
    __gpulab_claimed_for: ""
    __gpulab_finished_plan: "{{ gpulab_plan.id }}"
