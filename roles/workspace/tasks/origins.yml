---
- name: Record who asks for each stack
  gpulab.stack.record:
    name: origins
    record: {text: "{{ gpulab_plan.origins }}"}
    if_full: skip
  become: "{{ gpulab_plan.become }}"
  when: gpulab_plan.origins | length > 0
