---
- name: Read the host's state
  patchlab_proof:
    packages: "{{ proof_packages }}"
    kernel_arguments: "{{ proof_kernel_arguments }}"
    patches: "{{ patch_applied | default({}) | combine(patch_withheld | default({})) }}"
    more_mitigations: "{{ proof_mitigations }}"
    switched: "{{ proof_switched }}"
    settings: "{{ proof_settings }}"
    disks: "{{ proof_disks }}"
    salt: "{{ proof_salt }}"
    facts: "{{ proof_known }}"
    expected: "{{ proof_expected }}"
    dest: "{{ proof_folder ~ '/proof-' ~ proof_moment ~ '.json' if proof_folder is defined else omit }}"
    timeout: 60
  register: proof_found
