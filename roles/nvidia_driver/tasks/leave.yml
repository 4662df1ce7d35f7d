---
- name: Take away gpulab's rules for the driver
  gpulab.stack.apt:
    step: leave
    files: "{{ gpulab_plan.driver_setup.leave.files }}"
    release: "{{ gpulab_plan.driver_setup.leave.release }}"
  become: true
  when: gpulab_plan.driver_setup.leave is defined
