# yaml-language-server: $schema=../study.schema.json
format: 1
question: What does page-table isolation, the fix for Meltdown, cost small random reads on Linux?

baseline: pti-off
arms:
  pti-off:
    description: Page-table isolation off
    mitigations: {meltdown: off}
  pti-on:
    description: Page-table isolation on
    mitigations: {meltdown: on}

devices:
  ram: {ram: 32MiB}
  nvme: {}

workloads:
  4k-random-read: {pattern: random, block_size: 4k, read: 100%, queue_depth: 1, runtime: 2s}

rounds: {min: 4, max: 24}
