---
- name: Hold the host
  patchlab_lease:
    state: held
    run: "{{ lease_run }}"
    holder: "{{ lease_holder | default(none) }}"
    seconds: "{{ lease_seconds | int }}"
    timeout: "{{ arm_boot_timeout | default(900) }}"
  when:
    - lease_run is defined
    - host_managed
    - patchlab_power | default('always-on') != 'qemu'
