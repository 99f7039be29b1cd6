---
provision_new_servers: "{{ provision_survey.missing_packages | intersect(host_system.servers) }}"
