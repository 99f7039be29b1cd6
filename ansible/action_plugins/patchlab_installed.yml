---
DOCUMENTATION:
  module: patchlab_installed
  short_description: List a Linux host's packages by the names that a catalogue uses
  description:
    - It changes nothing, and returns C(facts), which has each package's version.
    - Unlike M(ansible.builtin.package_facts) it needs no Python bindings on the host, and names each kernel in full.
  options:
    as_found:
      description: List them as they were before any patch that a run has left applied.
      type: bool
      default: false
    dest:
      description: A JSON file on the controller for the list.
      type: str

EXAMPLES: |
  - name: List the packages
    patchlab_installed:
    register: found
