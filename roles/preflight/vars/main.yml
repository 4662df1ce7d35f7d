---
# A role that works only with certain plans lists them in __gpulab_purposes.
__gpulab_purpose: >-
  {{ preflight_purpose if preflight_purpose in __gpulab_purposes | default([preflight_purpose])
     else __gpulab_purposes[0] }}
__gpulab_needs_plan: >-
  {{ gpulab_plan.os is not defined or gpulab_plan.purpose != __gpulab_purpose
     or gpulab_plan.id == __gpulab_release.plan | default('') }}
# With gpulab_versions, the lock is the only file, and the cache and the results lie beside it.
__gpulab_versions_path: "{{ (gpulab_versions_file if gpulab_versions is none else gpulab_lock_file) | string }}"
__gpulab_windows: >-
  {{ (ansible_connection | default('')).split('.')[-1] in ['winrm', 'psrp']
     or ansible_shell_type | default('') in ['powershell', 'cmd'] }}
__gpulab_builder_becomes: >-
  {{ gpulab_builder is truthy and (hostvars[gpulab_builder].gpulab_system | default(true) | bool) }}
__gpulab_settings:
  stacks: "{{ gpulab_stacks }}"
  driver: "{{ gpulab_driver }}"
  system: "{{ gpulab_system | bool }}"
  system_cuda: "{{ (gpulab_system_cuda or 'none') | string }}"
  require_gpu: "{{ gpulab_require_gpu | bool }}"
  ignore_gpus: "{{ gpulab_ignore_gpus }}"
  accept_missing_gpus: "{{ gpulab_accept_missing_gpus | bool }}"
  reboot: "{{ gpulab_reboot }}"
  reboot_obstacle: "{{ __gpulab_reboot_obstacle | default('') }}"
  verify_compute: "{{ gpulab_verify_compute | bool }}"
  switch: "{{ gpulab_switch | bool }}"
  overrule: "{{ gpulab_overrule | bool }}"
# These may hold passwords, so they go to the tasks that need them, and never into the plan.
__gpulab_network:
  delivery: "{{ gpulab_delivery | string }}"
  address: "{{ gpulab_delivery_address }}"
  proxy: "{{ gpulab_proxy }}"
  no_proxy: "{{ gpulab_no_proxy }}"
  pytorch_index: "{{ gpulab_pytorch_index }}"
  ca_file: "{{ gpulab_ca_file }}"
