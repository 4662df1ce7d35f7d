---
- name: Get the plan, and reserve the host
  ansible.builtin.import_role:
    name: workspace

- name: Run the user's cuda_toolkit_before
  ansible.builtin.include_tasks:
    file: "{{ cuda_toolkit_before | gpulab.stack.task_file(playbook_dir) }}"
  when: cuda_toolkit_before | length > 0

- name: Install the toolkit, from conda-forge or with NVIDIA's runfile
  gpulab.stack.build:
    parts:
      toolkit: "{{ cuda_toolkit_from_conda }}"
      runfile: "{{ cuda_toolkit_from_runfiles }}"
  become: "{{ gpulab_plan.become }}"

- name: Run NVIDIA's Windows installer, detached, for the toolkit alone
  gpulab.stack.installer:
    toolkit: "{{ item }}"
    stacks: "{{ cuda_toolkit_from_installers }}"
  loop: "{{ gpulab_plan.installers }}"
  register: __cuda_toolkit_job
  until: __cuda_toolkit_job.finished | default(true)
  retries: 120  # Each try waits up to a minute on the host.
  delay: 1

- name: Run the user's cuda_toolkit_after
  ansible.builtin.include_tasks:
    file: "{{ cuda_toolkit_after | gpulab.stack.task_file(playbook_dir) }}"
  when: cuda_toolkit_after | length > 0
