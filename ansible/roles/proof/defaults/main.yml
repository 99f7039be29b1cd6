---
proof_expected: {}
proof_disks: {}
proof_salt: ""
proof_moment: before
proof_packages: "{{ host_packages }}"
proof_kernel_arguments: "{{ arm_kernel_arguments | default([]) }}"
proof_mitigations: >-
  {{ arm_mitigations | default({}) | list + proof_expected | select('match', 'mitigation[.]') | map('replace', 'mitigation.', '') }}
proof_switched: []
proof_settings: "{{ proof_expected | select('match', '(sysctl|registry)[.]') | list }}"
proof_known: "{{ install_facts | default({}) | combine(bios_facts | default({}), quiet_facts | default({})) }}"
