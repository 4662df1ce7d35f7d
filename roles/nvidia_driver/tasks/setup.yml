---
- name: Set up apt's rules and the driver's services
  gpulab.stack.apt:
    step: hold
    setup: "{{ gpulab_plan.driver_setup }}"
  become: true
  register: __nvidia_driver_setup

- name: Warn of what could not be set up
  ansible.builtin.debug:
    msg: "{{ __nvidia_driver_setup.trouble | join(' ') }}"
  when: __nvidia_driver_setup.trouble | default([]) | length > 0

- name: See whether a kernel has to wait
  ansible.builtin.include_role:
    name: preflight
    tasks_from: plan
  when: gpulab_plan.driver_setup.look_again and not ansible_check_mode
