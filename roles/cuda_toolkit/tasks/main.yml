---
- name: Get the plan, reserve the host, and run the user's cuda_toolkit_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_before: "{{ cuda_toolkit_before }}"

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

- name: End here, unless there is a cuda_toolkit_after
  ansible.builtin.meta: end_role
  when: cuda_toolkit_after | length == 0

- name: Run the user's cuda_toolkit_after
  ansible.builtin.include_tasks:
    file: "{{ cuda_toolkit_after | gpulab.stack.task_file(playbook_dir) }}"
