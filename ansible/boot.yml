---
- name: Reach an arm, prove it, measure and prove it again
  hosts: "{{ 'test_hosts' if 'test_hosts' in groups else 'all' }}"
  gather_facts: false
  become: >-
    {{ patchlab_managed | default(true) | bool and ansible_user | default('') != 'root'
       and arm_os | default(patchlab_os | default('linux')) == 'linux' }}
  tasks:
    - name: Reach the arm, unless the host is to be measured as it is
      ansible.builtin.include_tasks: tasks/arm.yml
      when: >-
        patchlab_managed | default(true) | bool or patchlab_power | default('always-on') != 'always-on'
        or [bios_profile | default({}), patch_applied | default({}), patch_withheld | default({})] is any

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
            rolespec_validate: false
          vars:
            proof_moment: after
