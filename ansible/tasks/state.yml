---
- name: Set the BIOS
  ansible.builtin.include_role:
    name: bios
    public: true
  when: bios_profile | default({}) | length > 0

- name: Apply and withhold patches
  ansible.builtin.include_role:
    name: patch
  when: patch_applied | default({}) | length > 0 or patch_withheld | default({}) | length > 0
