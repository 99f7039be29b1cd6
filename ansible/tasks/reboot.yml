---
- name: Reboot
  ansible.builtin.import_role:
    name: arm

- name: Check that the arm's kernel booted
  ansible.builtin.import_role:
    name: patch
    tasks_from: booted
