# yaml-language-server: $schema=../study.schema.json
# An arm that can change nothing on a host is "not applicable" there, and costs at most one boot.
# For your own workloads, extend this study.
format: 1
question: What does each CPU mitigation cost, and what do they cost together?

baseline: default
arms:
  default: {description: The kernel's own choice}
  all-off: {mitigations: {all: off}}
  no-meltdown: {mitigations: {meltdown: off}}
  no-spectre-v1: {mitigations: {spectre_v1: off}}
  no-spectre-v2: {mitigations: {spectre_v2: off}}
  no-spectre-v2-user: {mitigations: {spectre_v2_user: off}}
  no-bhi: {mitigations: {spectre_bhi: off}}
  no-ssb: {mitigations: {spec_store_bypass: off}}
  no-l1tf: {mitigations: {l1tf: off}}
  no-mds: {mitigations: {mds: off}}
  no-taa: {mitigations: {tsx_async_abort: off}}
  no-mmio: {mitigations: {mmio_stale_data: off}}
  no-rfds: {mitigations: {reg_file_data_sampling: off}}
  no-buffer-clearing:
    description: The four that share one instruction, and so may keep each other on
    mitigations: {mds: off, tsx_async_abort: off, mmio_stale_data: off, reg_file_data_sampling: off}
  no-tsa: {mitigations: {tsa: off}}
  no-retbleed: {mitigations: {retbleed: off}}
  no-srso: {mitigations: {spec_rstack_overflow: off}}
  no-its: {mitigations: {indirect_target_selection: off}}
  no-gds: {mitigations: {gather_data_sampling: off}}
  no-srbds: {mitigations: {srbds: off}}
  no-vmscape: {mitigations: {vmscape: off}}
  no-itlb-multihit: {mitigations: {itlb_multihit: off}}

devices:
  ram: {ram: 32MiB}

workloads:
  4k-random-read: {pattern: random, block_size: 4k, read: 100%, queue_depth: 1, runtime: 2s}
  cpu: {kind: cpu, test: syscall, runtime: 2s}

rounds: {min: 4, max: 16}
