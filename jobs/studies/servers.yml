# yaml-language-server: $schema=../study.schema.json
# Give a host a `patchlab_peer` to have its load come over the network. Without one, it comes over loopback.
format: 1
question: What do the CPU mitigations cost PostgreSQL, Redis and nginx?

baseline: unprotected
arms:
  unprotected:
    description: Every optional mitigation off
    mitigations: {all: off}
  default:
    description: The kernel's own choice
    mitigations: {all: on}

devices:
  scratch: {file_size: 64MiB}

workloads:
  postgresql: {kind: service, test: postgresql, clients: 4, scale: 4, warmup: 2s, runtime: 10s}
  redis: {kind: service, test: redis, access: read-only, clients: 16, scale: 4, warmup: 2s, runtime: 10s}
  nginx: {kind: service, test: nginx, access: read-only, clients: 16, warmup: 2s, runtime: 10s}

rounds: {min: 4, max: 16}
