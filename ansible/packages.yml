---
- name: List a Linux host's packages, with their versions
  hosts: "{{ host_group }}"
  gather_facts: false
  become: "{{ host_become }}"
  roles: [host]
  tasks:
    - name: Ask the package manager
      patchlab_installed:
        as_found: true  # A run that was killed leaves its last arm's.
        dest: "{{ packages_file }}"
