---
# At the end of the play, so that the host's other stacks go on.
- name: Fail for a broken stack that its users keep
  ansible.builtin.fail:
    msg: "{{ __verify_broken | join(' ') }}"
  when: __verify_broken | length > 0
  vars:
    __verify_broken: "{{ __gpulab_probes.results | selectattr('broken', 'defined') | map(attribute='broken') }}"
