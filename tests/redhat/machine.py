"""A made-up host of Red Hat's family. As a program, it stands in for that host's Python.

Its dnf and rpm are the real ones, in a root of their own. Its grubby and its reboots are fakes.
"""

import json
import os
import sys
from pathlib import Path

from patchlab_agent import acceptance, boot, facts, patches
from patchlab_agent.boot import grub, grubby
from patchlab_agent.main import answer
from patchlab_agent.packages import rpm
from patchlab_agent.system import read
from tests.bios.linux import Linux
from tests.redhat.grubby import Grubby

OWN = "5.14.0-1.el9.x86_64"


class Machine(Linux):
    def create(self):
        plugins = self.root / "etc/dnf/plugins"
        self.write("etc/dnf/dnf.conf", f"[main]\npluginconfpath={plugins}\n")
        self.write(
            "etc/dnf/plugins/versionlock.conf", f"[main]\nenabled=1\nlocklist={plugins}/versionlock.list\n"
        )
        self.write("etc/dnf/plugins/versionlock.list", "")
        self.write("etc/dnf/vars/releasever", "9")
        self.write("home/.rpmmacros", "%_dbpath /var/lib/rpm\n")  # Debian's rpm keeps it under $HOME.
        self.write("boot/grub2/grubenv", f"saved_entry=id-{OWN}\n")
        self.write("booted", json.dumps({"id": "1", "release": OWN, "arguments": "root=/dev/vda ro"}))
        for folder in ("var/lib/rpm", "etc/yum.repos.d"):
            (self.root / folder).mkdir(parents=True)
        return super().create()

    @property
    def booted(self):
        return json.loads(self.read("booted"))

    def reboot(self):
        ending, entry = self.booted["id"], Grubby(self.root).boot()
        state = {"release": entry["linux"].partition("vmlinuz-")[2], "arguments": entry["options"]}
        self.write("booted", json.dumps(state | {"id": str(int(ending) + 1)}))
        return {"boot_id": ending}

    def adopt(self):
        os.environ |= {"DPKG_ROOT": str(self.root), "HOME": str(self.root / "home")}
        rpm.ROOT, boot.LOADER, facts.CPU = self.root, grubby, self.root / "sys/devices/system/cpu"
        grub.run = grubby.run = acceptance.run = Grubby(self.root).run
        boot.boot_id, boot._reboot, os.sync = lambda: self.booted["id"], self.reboot, lambda: None
        facts.read = patches.read = lambda path: (
            self.booted["arguments"] if path == "/proc/cmdline" else read(path)
        )
        os.uname = lambda: os.uname_result(("Linux", "host", self.booted["release"], "#1", "x86_64"))
        return super().adopt()


if __name__ == "__main__":
    root, message = Path(sys.argv[1]), json.loads(sys.stdin.readlines()[0])
    Machine(root).adopt()
    (state := root / "var/lib/patchlab").mkdir(exist_ok=True)
    print(json.dumps(answer(message["action"], state, message["request"], None)))
