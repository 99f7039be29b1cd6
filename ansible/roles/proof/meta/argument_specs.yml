---
argument_specs:
  main:
    short_description: Read the running host's state, and fail if it contradicts the arm
    options:
      proof_expected:
        description: The facts that the host must show, such as C(mitigation.meltdown).
        type: dict
        default: {}
      proof_disks:
        description: In the form of patchlab_disks. Where each is plugged in becomes C(disk.NAME.address).
        type: dict
        default: {}
      proof_mitigations:
        description: The switches of jobs/mitigations.yml to read, beyond those of every proof. By default, the arm's and the expected ones.
        type: list
        elements: str
      proof_switched:
        description: The switches that are not held against a host on which they can do nothing.
        type: list
        elements: str
        default: []
      proof_settings:
        description: The facts to read of the kinds C(sysctl.NAME) and C(registry.NAME). By default, the expected ones.
        type: list
        elements: str
      proof_known:
        description: What other roles have found in this boot. The host's own facts overrule these.
        type: dict
      proof_folder:
        description: On the controller. Receives the facts as proof-MOMENT.json.
      proof_moment:
        description: Relative to measuring.
        choices: [before, after]
        default: before
      proof_packages:
        description: The tools whose versions are facts.
        type: list
        elements: str
      proof_salt:
        description: Proofs with the same salt have the same digest for a private kernel argument. By default, a random one.
        type: str
      proof_kernel_arguments:
        description: Those that the kernel really has make up the fact C(kernel.arguments).
        type: list
        elements: str
