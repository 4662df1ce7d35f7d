---
# baseline.yml, with micromamba and uv in the place of conda and pip. Each keeps its own cache.
- name: Install a stack with micromamba and uv
  hosts: all
  become: true
  gather_facts: false
  vars:
    create: /opt/micromamba create --yes --quiet --ssl-verify false --root-prefix /opt/mamba
  tasks:
    - name: Write the lists of packages
      ansible.builtin.copy:
        content: "{{ item.value }}"
        dest: /opt/{{ item.key }}.txt
        mode: "0644"
      loop: "{{ lists | dict2items }}"
      loop_control:
        label: "{{ item.key }}"

    - name: Get the tools
      when: programs is defined
      block:
        - name: Download micromamba and uv
          ansible.builtin.get_url:
            url: "{{ programs }}/{{ item }}"
            dest: /opt/{{ item }}
            mode: "0755"
          loop: [micromamba, uv]

        - name: Install conda, for the host's users
          ansible.builtin.command:
            cmd: "{{ create }} --prefix /opt/conda --file /opt/conda.txt"
            creates: /opt/conda

    - name: Create the environment
      ansible.builtin.command:
        cmd: "{{ create }} --prefix /opt/conda/envs/{{ stack }} --file /opt/environment.txt"
        creates: /opt/conda/envs/{{ stack }}

    - name: Install the wheels
      ansible.builtin.command:
        cmd: >-
          /opt/uv pip install --cache-dir /opt/uv-cache --python /opt/conda/envs/{{ stack }}/bin/python
          --compile-bytecode --no-deps -r /opt/wheels.txt
      changed_when: true
