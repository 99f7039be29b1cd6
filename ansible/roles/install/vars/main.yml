---
install_folder: "{{ boot_server_folder | default('~/.local/state/patchlab/boot-server') }}"
install_host_keys: >-
  {{ hostvars[inventory_hostname] | select('match', 'inventory_hostname$|patchlab_(power|mac|slots|disks)$') }}
# A play's own variables are not in hostvars, and it too may say that a host is not managed.
install_host: >-
  {{ dict(install_host_keys | zip(install_host_keys | map('extract', hostvars[inventory_hostname])),
          patchlab_managed=patchlab_managed | default(true)) }}
install_request:
  image: "{{ install_image }}"
  id: "{{ install_id }}"
  slot: "{{ install_slot }}"
  purge: "{{ install_purge }}"
install_boot_timeout: "{{ arm_boot_timeout | default(900) }}"
