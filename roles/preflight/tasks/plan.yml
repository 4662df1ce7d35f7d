---
- name: Look at the host and plan its changes
  gpulab.stack.plan:
    purpose: "{{ __gpulab_purpose }}"
    root: "{{ gpulab_root }}"
    settings: "{{ __gpulab_settings }}"
    versions_file: "{{ __gpulab_versions_path }}"
    locked: "{{ gpulab_locked | bool }}"
    network: "{{ __gpulab_network }}"
    rollback: "{{ gpulab_rollback }}"
    remove: "{{ gpulab_remove }}"
    scheduled: "{{ gpulab_scheduled }}"
    unreachable: "{{ gpulab_unreachable }}"
  become: "{{ gpulab_system | bool and not __gpulab_windows }}"
  timeout: "{{ gpulab_look_timeout }}"
  register: gpulab_plan
