---
- name: Get the plan, reserve the host, and run the user's benchmark_before
  ansible.builtin.import_role:
    name: workspace
  vars:
    __gpulab_purposes: [benchmark]
    __gpulab_before: "{{ benchmark_before }}"

- name: Time the training on each GPU and on the CPU
  gpulab.stack.benchmark:
    stack: "{{ item }}"
    stacks: "{{ benchmark_stacks }}"
    steps: "{{ benchmark_steps }}"
    runs: "{{ benchmark_runs }}"
    mnist: "{{ benchmark_mnist }}"
  become: "{{ gpulab_plan.become }}"
  loop: "{{ gpulab_plan.benchmarks }}"

- name: Stop if a stack is not there to measure
  ansible.builtin.fail:
    msg: "{{ gpulab_plan.missing }}"
  when: gpulab_plan.missing | length > 0

- name: End here, unless there is a benchmark_after
  ansible.builtin.meta: end_role
  when: benchmark_after | length == 0

- name: Run the user's benchmark_after
  ansible.builtin.include_tasks:
    file: "{{ benchmark_after | gpulab.stack.task_file(playbook_dir) }}"
