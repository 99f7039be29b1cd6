---
DOCUMENTATION:
  module: patchlab_installed
  short_description: List a Linux host's packages by the names that a catalogue uses
  description:
    - It changes nothing, and returns C(facts), which has each package's version.
    - Unlike M(ansible.builtin.package_facts) it needs no Python bindings on the host, and names each kernel in full.
  options:
    dest:
      description: A JSON file on the controller for the list.
      type: str

EXAMPLES: |
  - name: List the packages
    patchlab_installed:
    register: found
