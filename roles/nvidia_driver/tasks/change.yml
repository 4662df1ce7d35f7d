---
- name: Look again, since someone may have started work while other hosts rebooted
  ansible.builtin.include_role: &plan_again
    name: preflight
    tasks_from: plan
  when: gpulab_plan.may_reboot and not ansible_check_mode

- name: Change the driver
  ansible.builtin.include_tasks:
    file: "{{ 'windows' if gpulab_plan.os == 'windows' else 'ubuntu' }}.yml"
  when: gpulab_plan.driver_action in ['install', 'rebuild']

- name: Look at the new driver
  ansible.builtin.include_role: *plan_again
  when: gpulab_plan.driver_action in ['install', 'rebuild'] and not ansible_check_mode

- name: Reboot
  when: gpulab_plan.driver_action == 'restart' and gpulab_plan.may_reboot and not ansible_check_mode
  block:
    - name: Reboot Ubuntu
      gpulab.stack.reboot:
        reboot_timeout: "{{ nvidia_driver_reboot_timeout }}"
      become: true
      when: gpulab_plan.os == 'linux'

    - name: Reboot Windows
      ansible.windows.win_reboot:
        reboot_timeout: "{{ nvidia_driver_reboot_timeout }}"
      when: gpulab_plan.os == 'windows'

    - name: Look at the driver after the reboot
      ansible.builtin.include_role: *plan_again

- name: Stop if the new driver does not work
  ansible.builtin.fail:
    msg: "The driver was installed, but it has not taken over. {{ gpulab_plan.driver_state }}."
  when: gpulab_plan.driver_action in ['install', 'rebuild'] and not ansible_check_mode

- name: Leave a driver that is no longer gpulab's
  ansible.builtin.import_tasks: leave.yml

- name: Keep the driver working through upgrades
  ansible.builtin.include_tasks: setup.yml
  when: gpulab_plan.driver_setup.files is defined
