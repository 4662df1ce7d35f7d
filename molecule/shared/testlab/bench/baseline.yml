---
# What a competent person writes today. It is spared all solving: it gets the exact files of gpulab's lock.
- name: Install a stack with conda and pip
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Write the lists of packages
      ansible.builtin.copy:
        content: "{{ item.value }}"
        dest: /opt/{{ item.key }}.txt
        mode: "0644"
      loop: "{{ lists | dict2items }}"
      loop_control:
        label: "{{ item.key }}"

    - name: Get conda
      when: programs is defined
      block:
        - name: Download micromamba
          ansible.builtin.get_url:
            url: "{{ programs }}/micromamba"
            dest: /opt/micromamba
            mode: "0755"

        - name: Install conda
          ansible.builtin.command:
            cmd: /opt/micromamba create --yes --ssl-verify false --prefix /opt/conda --file /opt/conda.txt
            creates: /opt/conda

    - name: Create the environment
      ansible.builtin.command:
        cmd: /opt/conda/bin/conda create --yes --quiet --name {{ stack }} --file /opt/environment.txt
        creates: /opt/conda/envs/{{ stack }}

    - name: Install the wheels
      ansible.builtin.command:
        cmd: /opt/conda/envs/{{ stack }}/bin/pip install --disable-pip-version-check --no-deps -r /opt/wheels.txt
      environment:
        TMPDIR: /var/tmp
      changed_when: true
