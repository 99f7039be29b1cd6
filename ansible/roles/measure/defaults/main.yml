---
measure_reconnect_timeout: 120
measure_timeout: "{{ measure_planned_timeout | default(0) }}"
