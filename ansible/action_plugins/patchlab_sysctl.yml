---
DOCUMENTATION:
  module: patchlab_sysctl
  short_description: Set kernel parameters until the next reboot
  description:
    - Unlike M(ansible.posix.sysctl) it writes no file, so nothing is left to undo after a reboot or a crash.
    - Check mode and the diff show the values.
  options:
    values:
      description: By name, the text to write.
      type: dict
      required: true
    timeout:
      description: For how many seconds to try again after the connection is lost.
      type: float
      default: 0

EXAMPLES: |
  - name: Swap less
    patchlab_sysctl:
      values: {vm.swappiness: "10"}
