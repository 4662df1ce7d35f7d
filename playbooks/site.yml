---
- name: Plan
  hosts: all
  gather_facts: false
  tasks:
    - name: Look at each host
      ansible.builtin.import_role:
        name: preflight
        tasks_from: first
      tags: [always, preflight]

- name: Change the drivers that need a reboot, a batch at a time
  # In the inventory's order, and not in that in which the hosts happened to answer.
  hosts: "{{ groups.all | select('in', groups.gpulab_reboot | default([])) }}"
  serial: "{{ hostvars[(groups.gpulab_reboot | default(['localhost']))[0]].gpulab_reboot_batch | default(1) }}"
  gather_facts: false
  ignore_unreachable: true  # gpulab's next task then fails, which can be rescued.
  vars:
    __gpulab_in_batch: true
    __gpulab_failures: "{{ groups.gpulab_reboot | map('extract', hostvars) | selectattr('__gpulab_failure', 'defined') }}"
    __gpulab_reboot_obstacle: >-
      {{ 'The rollout stopped, because the driver failed on ' ~ __gpulab_failures[0].inventory_hostname ~ '.'
         if __gpulab_failures else '' }}
  tasks:
    # A batch that fails as a whole would end the playbook for every host, so the failure waits for the next play.
    - name: Change the driver
      tags: [nvidia_driver]
      block:
        - name: Run the role
          ansible.builtin.import_role:
            name: nvidia_driver
      rescue:
        - name: Stop the rollout
          ansible.builtin.set_fact:
            __gpulab_failure: "{{ ansible_failed_result.msg | default('The driver change failed.') }}"

- name: Build, verify and activate the stacks
  hosts: "{{ groups.gpulab_work | default([]) + groups.gpulab_reboot | default([]) }}"
  strategy: ansible.builtin.free
  gather_facts: false
  vars:
    __gpulab_reboot_obstacle: This run's reboots are over.
    __gpulab_trust_passes: true
  pre_tasks:
    - name: Stop a host whose driver change failed
      ansible.builtin.fail:
        msg: "{{ __gpulab_failure }}"
      when: __gpulab_failure is defined
      tags: [always]
  roles:
    - {role: nvidia_driver, tags: [nvidia_driver]}
    - {role: delivery, tags: [cuda_toolkit, cudnn, conda_env, tensorflow]}  # Without it, each role brings its own.
    - {role: cuda_toolkit, tags: [cuda_toolkit]}
    - {role: cudnn, tags: [cudnn]}
    - {role: conda_env, tags: [conda_env]}
    - {role: tensorflow, tags: [tensorflow]}
    - {role: verify, tags: [verify]}
    - {role: activate, tags: [activate]}
