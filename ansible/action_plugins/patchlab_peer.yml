---
DOCUMENTATION:
  module: patchlab_peer
  short_description: Have a peer generate the load of a test host's servers
  description:
    - It returns at once, and leaves a process that the test host calls. M(patchlab_batch) with C(state=absent) ends that.
  options:
    file:
      description: The test host's batch, as a JSON file on the controller.
      type: str
      required: true
    seconds:
      description: After so many, the process ends by itself.
      type: float
      required: true
    timeout:
      description: For how many seconds to try again after the connection is lost.
      type: float
      default: 0

EXAMPLES: |
  - name: Wait for the test host's call
    patchlab_peer:
      file: batch.json
      seconds: 3600
