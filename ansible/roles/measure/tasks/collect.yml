---
- name: Measure
  patchlab_agent:
    action: collect
    batch_file: "{{ measure_batch_file }}"
    dest: "{{ measure_folder }}"
    patience: "{{ measure_reconnect_timeout }}"
  timeout: "{{ measure_timeout | int }}"
