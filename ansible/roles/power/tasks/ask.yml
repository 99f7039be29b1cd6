---
# A host that does not answer cannot be asked, and is the very one that needs its power cut.
- name: Ask the host whether another run holds it
  patchlab_lease:
    state: held
    run: "{{ install_run | default(lease_run | default('power'), true) }}"
    seconds: "{{ power_lease_seconds | default(lease_seconds | default(0)) | int }}"
  register: power_lease
  failed_when: power_lease.refused | default(false)
  changed_when: false
  ignore_unreachable: true
  when: install_connected | default(true)

# A run knows that the host is its own, and imaging replaces the login.
- name: Spare a host that may answer, and does not let us ask
  ansible.builtin.fail:
    msg: "The host may be up, and cannot be asked whether a run holds it: {{ power_lease.msg }}"
  vars:
    # Any other lost connection may be a wrong login or setting. sudo, too, can have "timed out waiting".
    power_silence: >-
      (?i)timed out(?! waiting)|read timeout|not responding|no route to host|is unreachable|host is down|connection (refused|reset)
    # A banner, or another of the host's addresses, may speak of silence too. No host's name has these words.
    power_refusal: (?i)permission denied|host key verification|authentication fail|unable to negotiate
  when:
    - lease_run is not defined and install_image is not defined
    - power_lease.msg is defined
    - >-
      not (power_lease.lost is defined or power_lease.unreachable is defined)
      or power_lease.msg is not search(power_silence) or power_lease.msg is search(power_refusal)
