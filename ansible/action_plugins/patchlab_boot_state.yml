---
DOCUMENTATION:
  module: patchlab_boot_state
  short_description: Reboot a host with an arm's switches, or with its own again
  description:
    - It returns as soon as the reboot is under way, with the C(boot_id) that M(patchlab_ready) waits to see the end of.
    - Check mode and the diff show the switches.
  options:
    state:
      description:
        - C(switched) always reboots, since a boot is the unit of replication.
        - C(restored) reboots only if an arm was left behind.
        - C(booted) changes nothing, and fails unless I(kernel) runs.
      type: str
      choices: [switched, restored, booted]
      default: switched
    kernel_arguments:
      description: For Linux, what to add to the host's own command line.
      type: list
      elements: str
      default: []
    kernel:
      description: For Linux, the release of a kernel to boot once. If it does not boot, the host's own does.
      type: str
    mitigations:
      description: For Windows, the mitigations to switch, by name.
      type: dict
      default: {}
    registry:
      description: For Windows, values by their full names. A number becomes a DWORD. Those of the last arm are put back.
      type: dict
      default: {}
    driver:
      description: For Windows, the storage driver to bind.
      type: str
    timeout:
      description: For how many seconds to try again after the connection is lost.
      type: float
      default: 0

EXAMPLES: |
  - name: Reboot without page-table isolation
    patchlab_boot_state:
      kernel_arguments: [pti=off]
    register: switched
