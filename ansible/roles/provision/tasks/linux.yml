---
- name: See what the host lacks
  patchlab_survey:
    packages: "{{ host_packages }}"
    timeout: "{{ arm_boot_timeout | default(900 if host_managed else 60) }}"
  register: provision_survey

- name: Require the tools on a host that patchlab may not change
  ansible.builtin.fail:
    msg: Install {{ provision_survey.missing_packages | join(' ') }} on this host first.
  when:
    - not host_managed
    - provision_survey.missing_packages | length > 0

- name: Refuse a host of another family than the inventory says
  ansible.builtin.fail:
    msg: "The host is of the family {{ provision_survey.family }}. Set patchlab_family: {{ provision_survey.family }}."
  when: host_managed and provision_survey.family not in ['', host_family]

- name: Make up for it, in the family's way
  ansible.builtin.include_tasks: "{{ host_family }}.yml"
  when:
    - host_managed
    - provision_survey.missing_packages | length > 0 or not provision_survey.boot_hook
      or provision_survey.updates_itself
