# yaml-language-server: $schema=../study.schema.json
# AnandTech, May 2018: Optane modules alone and as caches. It compares device configurations, not patches.
format: 1
question: How does an Optane module perform as a cache before a hard drive, against the same module alone?
rig: anandtech-2018

baseline: alone
arms:
  alone:
    description: Each module as a drive of its own
    image: windows-10-1709
    by_hand: In Intel's software or the firmware's setup, separate each module from its hard drive.
    expect:
      disk.paired-optane-32.present: no
      disk.paired-m10.present: no
      disk.paired-800p.present: no
  cache:
    description: Each module as a cache before a hard drive
    image: windows-10-1709
    by_hand: In Intel's software or the firmware's setup, pair each module with its hard drive.
    # Intel's driver shows each pair as one new disk, which takes no erase command.
    expect:
      disk.paired-optane-32.present: yes
      disk.paired-m10.present: yes
      disk.paired-800p.present: yes
    devices:
      optane-32: &pair {disk: paired-optane-32, filesystem: ntfs, file_size: 24GiB, conditioning: sequential-fill}
      m10: {<<: *pair, disk: paired-m10, file_size: 48GiB}
      800p: {<<: *pair, disk: paired-800p, file_size: 64GiB}

devices:
  optane-32: &drive {filesystem: ntfs, file_size: 24GiB, conditioning: [purge, sequential-fill]}
  m10: {<<: *drive, file_size: 48GiB}
  800p: {<<: *drive, file_size: 64GiB}
  # The same in both arms, so these two are controls.
  900p: {<<: *drive, file_size: 64GiB}
  sata-ssd: {<<: *drive, file_size: 64GiB}

workloads:
  burst-sequential:
    pattern: sequential
    block_size: 128k
    read: [100%, 0%]
    span: 16GB
    bursts: {count: 8, size: 128MB, duty: 20%}
  burst-random:
    pattern: random
    block_size: 4k
    read: [100%, 0%]
    span: 16GB
    bursts: {count: 8, size: 32MB, duty: 20%}
  sustained-sequential-read: &sustained
    pattern: sequential
    block_size: 128k
    read: 100%
    queue_depth: [1, 2, 4, 8, 16, 32]
    score: {queue_depth: [1, 2, 4]}
    runtime: 1min
    bytes: 32GB
  sustained-sequential-write: {<<: *sustained, read: 0%, idle: 1min}
  sustained-random-read: {<<: *sustained, pattern: random, block_size: 4k}
  sustained-random-write: {<<: *sustained, pattern: random, block_size: 4k, read: 0%, idle: 1min}
  mixed-sequential: &mixed
    pattern: sequential
    block_size: 128k
    read: &shares [80%, 60%, 40%, 20%]
    score: {read: *shares}
    runtime: 1min
    bytes: 32GB
    idle: 1min
  mixed-random: {<<: *mixed, pattern: random, block_size: 4k, queue_depth: 4}

rounds: {min: 4, max: 9}

claims:
  m10-burst-read:
    cell: m10/burst-sequential-read/fio
    arm: cache
    below: -66.7%
    source: &source AnandTech, May 2018
    note: Published as under a third of the module's speed alone.
  m10-burst-write: &faster {cell: m10/burst-sequential-write/fio, arm: cache, direction: higher, source: *source}
  optane-32-burst-write: {<<: *faster, cell: optane-32/burst-sequential-write/fio}
  800p-burst-write: {<<: *faster, cell: 800p/burst-sequential-write/fio}

assumptions:
  - "Stand-in: the installed fio for fio 3.6."
  - "Assumed: Windows 10 1709, NTFS, a write-back cache, and a hard drive for each module so that one boot
    measures all three. Where Intel's driver allows one pair only, derive a study that drops the others."
  - "Assumed: the modules that cannot hold 64 GB get a test file of 24 GiB and 48 GiB. Bursts use the
    first 16 GB of the test file, where the review's drive held only those."
  - "Assumed: a whole minute of idle after writes, and every parameter of the random and mixed tests."
  - As in the review, no erase comes between burst and sustained tests. Their order is shuffled each round.
  - Power is scored only on a host that has a meter.
