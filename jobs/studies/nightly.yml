# yaml-language-server: $schema=../study.schema.json
# Patch regression, for every night:
#
#   patchlab discover && patchlab run nightly
#
# <accepted> and <pending> are those updates of the lab folder, so it runs only there.
# For other drives or workloads, extend this study.
format: 1
question: Is the candidate state slower than the accepted one?

baseline: accepted
arms:
  accepted:
    description: The last accepted state
    patches: {applied: [<accepted>]}
    tuning: quiet
  candidate:
    description: The state under test
    patches: {applied: [<accepted>, <pending>]}
    tuning: quiet

devices:
  nvme: {conditioning: [purge, sequential-fill]}
  ram: {ram: 64MiB}
  scratch: {file_size: 64MiB}

workloads:
  4k-random:
    devices: [nvme, ram]
    pattern: random
    block_size: 4k
    read: [100%, 0%]
    queue_depth: [1, 32]
    warmup: 1s
    runtime: 10s
  128k-sequential:
    devices: [nvme]
    pattern: sequential
    block_size: 128k
    read: [100%, 0%]
    queue_depth: 8
    warmup: 1s
    runtime: 10s
  cpu: {kind: cpu, test: [syscall, hashing, memory], runtime: 5s}
  programs: {kind: application, devices: [scratch], test: [sqlite, git-checkout, unpack], count: 2000}
  # To add servers, or the network to each host's `patchlab_peer`, put these in your own study:
  # servers: {kind: service, devices: [scratch], test: [postgresql, redis, nginx], clients: [1, 16]}
  # network: {kind: network, test: [throughput, latency]}

rounds: {min: 4, max: 32}
stop: gate
budget: 6h

assumptions:
  - While no update is pending and nothing else changes `candidate`, both arms are alike, and a run checks the lab itself.
