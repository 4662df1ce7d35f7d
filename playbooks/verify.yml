---
- name: Plan
  hosts: all
  gather_facts: false
  vars:
    preflight_purpose: verify
  tasks:
    - name: Look at each host
      ansible.builtin.import_role:
        name: preflight
        tasks_from: first
      tags: [always, preflight]

- name: Verify the stacks that are live
  hosts: "{{ groups.gpulab_work | default([]) }}"
  strategy: ansible.builtin.free
  gather_facts: false
  vars:
    preflight_purpose: verify
  roles:
    - {role: verify, tags: [verify]}
