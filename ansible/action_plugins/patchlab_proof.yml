---
DOCUMENTATION:
  module: patchlab_proof
  short_description: Read what a running host says about itself
  description:
    - It changes nothing, so it also runs in check mode.
    - It returns C(facts).
  options:
    packages:
      description: The packages whose versions to report, as C(tool.NAME).
      type: list
      elements: str
      default: []
    kernel_arguments:
      description: The words to look for on the kernel's command line.
      type: list
      elements: str
      default: []
    patches:
      description: By name, the entries of the catalogue to report, as C(patch.NAME).
      type: dict
      default: {}
    more_mitigations:
      description: The switches of jobs/mitigations.yml to report, as C(mitigation.NAME), beyond those that every proof has.
      type: list
      elements: str
      default: []
    switched:
      description:
        - The switches that an arm sets. Where one can do nothing on the host, C(boot.inert.NAME) says why.
        - I(expected) does not hold for such a switch.
      type: list
      elements: str
      default: []
    settings:
      description: The facts to report of the kinds C(sysctl.NAME) and C(registry.NAME).
      type: list
      elements: str
      default: []
    disks:
      description: By name, the disks to report. Each one's C(facts) may list C(address), the default, and C(present).
      type: dict
      default: {}
    salt:
      description: For the digests of kernel arguments that may be private. By default, a random one.
      type: str
      default: ""
    facts:
      description: What other roles have found. The host's own facts overrule these.
      type: dict
      default: {}
    expected:
      description: The facts that the host must show. If it does not, the task fails, and I(dest) is still written.
      type: dict
      default: {}
    dest:
      description: A JSON file on the controller for the facts.
      type: str
    timeout:
      description: For how many seconds to try again after the connection is lost.
      type: float
      default: 0

EXAMPLES: |
  - name: Read the host's state
    patchlab_proof:
      kernel_arguments: [pti=off]
    register: found
