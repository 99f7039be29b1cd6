---
argument_specs:
  main:
    short_description: Take or renew a lease on a persistent host, or refuse one that another run holds
    options:
      lease_run:
        description: The run's ID. Without one, no lease is taken or respected.
      lease_holder:
        description: Who runs it, for whoever is then refused the host.
      lease_seconds:
        description: Until the lease expires, unless it is renewed.
        type: int
        default: 7200
  end:
    short_description: End the lease
    options:
      lease_run:
        description: The run's ID. Without one, any run's lease ends.
