---
- name: Switch to the verified build
  gpulab.stack.switch:
    name: "{{ __step.name }}"
    passes: "{{ __step.passes }}"
    asked: "{{ __step.asked | default(none) }}"
    record: "{{ __step.record }}"
    links: "{{ __step.links }}"
    files: "{{ __step.files }}"
    lines: "{{ __step.lines }}"
    copies: "{{ __step.copies }}"
    variables: "{{ __step.variables }}"
    entries: "{{ __step.entries }}"
    path_first: "{{ __step.path_first }}"
    path_last: "{{ __step.path_last }}"
  become: "{{ gpulab_plan.become }}"
  loop: "{{ __activate_steps | list }}"
  when: __step.record.builds | intersect(__activate_waiting) | length == 0
  vars:
    __step: "{{ __activate_steps[item] }}"
    __activate_waiting: "{{ __gpulab_probes.results | default([]) | map(attribute='waiting', default='') }}"
  register: __activate_switch
  loop_control:
    break_when: __activate_switch is failed
