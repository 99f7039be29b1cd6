---
arm_kernel_arguments: []
arm_host_kernel_arguments: []
arm_mitigations: {}
arm_sysctl: {}
arm_registry: {}
arm_driver: ""
arm_tuning: stock
arm_boot_timeout: 900
