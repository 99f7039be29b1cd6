---
DOCUMENTATION:
  module: patchlab_lease
  short_description: Keep other runs off a host
  description:
    - It refuses a host that another run holds.
    - Check mode and the diff show the holder.
  options:
    state:
      description: Whether to take or renew the lease, or to end it.
      type: str
      choices: [held, ended]
      default: held
    run:
      description: The run's ID. Without one, C(ended) ends any run's lease.
      type: str
    holder:
      description: Who takes it. A run that is then refused gets this as C(held_by).
      type: str
    seconds:
      description: Until the lease expires, unless it is renewed.
      type: int
      default: 7200
    timeout:
      description: For how many seconds to try again after the connection is lost.
      type: float
      default: 0

EXAMPLES: |
  - name: Hold the host for an hour
    patchlab_lease:
      run: maintenance
      seconds: 3600
