"""The virtual lab, cut down so that rehearsals with many boots are quick."""

import yaml

from patchlab import paths


def guest_inventory(folder, **variables):
    inventory = yaml.safe_load(paths.inventories()["virtual"].read_text())
    host = inventory["test_hosts"]["hosts"]["lab-1"]
    host |= {"patchlab_disks": {"scratch": {"directory": "/var/tmp"}}, "power_guest_cpus": 1} | variables
    (file := folder / "guest.yml").write_text(yaml.safe_dump(inventory))
    return file
