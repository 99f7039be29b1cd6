"""A made-up Linux host that can be managed. As a program, it stands in for that host's Python.

Its dpkg is the real one, in a root of its own. Its GRUB is a file of variables, and a reboot is a new ID.
"""

import json
import os
import sys
from pathlib import Path

from patchlab_agent import boot, facts
from patchlab_agent.boot import grub
from patchlab_agent.main import answer
from tests.bios.linux import Linux


class Machine(Linux):
    def create(self):
        self.write("boot/grub/grub.cfg", "linux /vmlinuz ${patchlab_arguments}")
        self.write("boot/grub/grubenv", "# GRUB Environment Block\n")
        self.write("boot_id", "1")
        self.write("var/lib/dpkg/status", "")
        self.write("var/log/dpkg.log", "")
        return super().create()

    def adopt(self, replace=setattr, set_variable=os.environ.__setitem__):
        replace(grub, "GRUB_FOLDER", self.root / "boot/grub")
        replace(grub, "run", self.edit_variables)
        replace(boot, "boot_id", lambda: self.read("boot_id"))
        replace(boot, "_reboot", self.reboot)
        replace(facts, "CPU", self.root / "sys/devices/system/cpu")
        set_variable("DPKG_ROOT", str(self.root))
        set_variable("DPKG_FORCE", "script-chrootless,not-root,bad-path,unsafe-io")
        replace(os, "sync", lambda: None)
        return super().adopt(replace)

    def edit_variables(self, program, file, verb, *words):
        assert (program, file) == ("grub-editenv", "-")
        names = {word.partition("=")[0] for word in words}
        lines = [
            line for line in self.read("boot/grub/grubenv").splitlines() if line.split("=")[0] not in names
        ]
        self.write("boot/grub/grubenv", "\n".join([*lines, *(words if verb == "set" else []), ""]))

    def reboot(self):
        ending = self.read("boot_id")
        self.write("boot_id", int(ending) + 1)
        return {"boot_id": ending}

    def files(self):
        """All but the idle counters, which run on."""
        return {
            file: file.read_bytes() for file in self.root.rglob("*") if file.is_file() and file.name != "time"
        }


if __name__ == "__main__":
    root, message = Path(sys.argv[1]), json.loads(sys.stdin.readlines()[0])
    with root.with_suffix(".log").open("a") as log:
        print(message["action"], file=log)
    Machine(root).adopt()
    (state := root / "var/lib/patchlab").mkdir(exist_ok=True)
    print(json.dumps(answer(message["action"], state, message["request"], None)))
