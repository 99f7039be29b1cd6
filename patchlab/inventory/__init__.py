"""Hosts, as an ordinary Ansible inventory describes them."""

from patchlab.inventory.host import PREFIX, Host
from patchlab.inventory.loader import Inventory, load_inventory

__all__ = ["PREFIX", "Host", "Inventory", "load_inventory"]
