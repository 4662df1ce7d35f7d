---
- name: Refresh apt's lists and choose the packages
  gpulab.stack.choose_driver:
    settings: "{{ __gpulab_settings }}"
  become: true
  register: __nvidia_driver_choice

- name: Install the packages
  gpulab.stack.apt:
    step: driver
    packages: "{{ __nvidia_driver_choice.packages }}"
    version: "{{ __nvidia_driver_choice.version }}"
    dkms: "{{ __nvidia_driver_choice.dkms }}"
    kernels: "{{ __nvidia_driver_choice.kernels }}"
    restart: "{{ __nvidia_driver_choice.restart }}"
    try_out: "{{ __nvidia_driver_choice.try_out | default([]) }}"
    release: "{{ __nvidia_driver_choice.release | default([]) }}"
  become: true
  register: __nvidia_driver_install

- name: Warn of another package that apt could not set up
  ansible.builtin.debug:
    msg: "{{ __nvidia_driver_install.trouble | join(' ') }}"
  when: __nvidia_driver_install.trouble | default([]) | length > 0
