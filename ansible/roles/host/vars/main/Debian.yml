---
host_debian:
  updates_suspended: /etc/apt/apt.conf.d/zz-patchlab
  # By the name that a study uses. Any other name is the package's own.
  packages:
    perf: linux-perf
    pgbench: postgresql
    redis: redis-server
    redis-benchmark: redis-tools
    sqlite: sqlite3
  # These start a service of their own name as soon as they are installed.
  servers: [nginx, postgresql, redis-server]
