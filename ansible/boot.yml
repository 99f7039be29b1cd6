---
- name: Reach an arm, prove it, measure and prove it again
  hosts: "{{ 'test_hosts' if 'test_hosts' in groups else 'all' }}"
  gather_facts: false
  become: >-
    {{ patchlab_managed | default(true) | bool and ansible_user | default('') != 'root'
       and arm_os | default(patchlab_os | default('linux')) == 'linux' }}
  tasks:
    - name: Reach the arm's install
      ansible.builtin.import_tasks: tasks/reach.yml

    - name: Provision what may be a fresh install
      ansible.builtin.include_role:
        name: provision
      when: install_image is defined

    - name: Set the BIOS and the patches
      ansible.builtin.import_tasks: tasks/state.yml

    # A role that is included, not imported, costs one task where it has nothing to do.
    - name: Reboot into the arm
      ansible.builtin.include_tasks: tasks/reboot.yml
      when: patchlab_managed | default(true) | bool

    - name: Check the BIOS from the OS
      ansible.builtin.include_role:
        name: bios
        tasks_from: booted
      when: bios_profile | default({}) | length > 0

    - name: Tune the host and wait for quiet
      ansible.builtin.include_role:
        name: quiet
      when: patchlab_managed | default(true) | bool

    - name: Prove the state
      ansible.builtin.import_role:
        name: proof

    - name: Measure and prove the state again
      when: measure_batch_file is defined
      block:
        - name: Measure
          ansible.builtin.import_role:
            name: measure

        - name: Prove the state again
          ansible.builtin.import_role:
            name: proof
          vars:
            proof_moment: after
