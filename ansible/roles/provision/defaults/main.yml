---
provision_packages: [fio]
provision_only_tools: false
