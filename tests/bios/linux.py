"""A made-up Linux host in a folder. As a program, it stands in for that host's Python."""

import json
import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from patchlab_agent import idle, noise, tuning
from patchlab_agent.main import answer
from patchlab_agent.system import HostError

CPU = "sys/devices/system/cpu"
STATES = ["POLL", "C1", "C1E", "C6", "C10"]
SWAPS = "Filename Type Size Used Priority\n/dev/sda2 partition 8 0 -2\n/swap\\040file file 8 0 5\n"
UNITS = [
    "irqbalance.service",
    "apt-daily.timer",
    "unattended-upgrades.service",
    "fstrim.timer",
    "cron.service",
]


class Linux:
    def __init__(self, root):
        self.root, self.clock = root, 0.0

    def create(self):
        self.write("proc/cpuinfo", "vendor_id : AuthenticAMD\nflags\t: fpu ht\n")
        self.write("proc/swaps", SWAPS)
        self.write("proc/stat", "cpu 0 0 0 0 0 0 0 0")
        self.write("proc/vmstat", "pgpgin 0\npgpgout 0")
        self.write("run/systemd/system/units", "\n".join(sorted([*UNITS, "ssh.service"])))
        self.write("sys/class/dmi/id/bios_version", "0801")
        self.write("deep_share", 0)
        for name, text in {"intel_pstate/no_turbo": 0, "smt/control": "on", "smt/active": 1}.items():
            self.write(f"{CPU}/{name}", text)
        for cpu, governor in enumerate(["powersave", "schedutil"]):
            self.write(f"{CPU}/cpufreq/policy{cpu}/scaling_governor", governor)
            self.write(f"{CPU}/cpu{cpu}/topology/core_id", 0)
            for number, state in enumerate(STATES):
                for name, text in {"name": state, "disable": 0, "time": 0}.items():
                    self.write(f"{CPU}/cpu{cpu}/cpuidle/state{number}/{name}", text)
        return self

    def adopt(self, replace=setattr):
        """Point the agent at this host: its files, its programs and its clock."""
        for module in (idle, noise, tuning):
            replace(module, "ROOT", self.root)
        for module, name, value in [(tuning, "run", self.run), (idle, "run", self.run)]:
            replace(module, name, value)
        for module in (idle, noise):
            replace(module, "time", self)
        return self

    def read(self, name):
        return (self.root / name).read_text()

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(str(text))

    def files(self):
        return {file: file.read_text() for file in self.root.rglob("*") if file.is_file()}

    def monotonic(self):
        return self.clock

    def sleep(self, seconds):
        self.clock += seconds
        share = float(self.read("deep_share"))
        for state, part in (("state1", 1 - share), ("state3", share)):
            for file in self.root.glob(f"{CPU}/cpu*/cpuidle/{state}/time"):
                file.write_text(str(int(file.read_text()) + round(seconds * part * 1e6)))

    def run(self, *words):
        units = self.read("run/systemd/system/units").split()
        named = [unit for unit in units if any(fnmatchcase(unit, word) for word in words)]
        match words:
            case "systemctl", "list-units", *_:
                return "".join(f"{unit} loaded active running A unit\n" for unit in named)
            case "systemctl", "stop", *_:
                self.write("run/systemd/system/units", "\n".join(sorted({*units} - {*named})))
            case "systemctl", "start", "--", *more:
                self.write("run/systemd/system/units", "\n".join(sorted({*units, *more})))
            case "swapoff", "--all":
                self.write("proc/swaps", SWAPS.splitlines(keepends=True)[0])
            case "swapon", *options, file:
                priority = options[0].removeprefix("--priority=") if options else -2
                kind, name = "partition" if file.startswith("/dev") else "file", file.replace(" ", "\\040")
                self.write("proc/swaps", self.read("proc/swaps") + f"{name} {kind} 8 0 {priority}\n")
            case _:
                raise HostError(f"{words[0]} is not installed")
        return ""


if __name__ == "__main__":
    os.environ["PATH"] = sys.argv[1]  # No real program can be found.
    Linux(Path(sys.argv[1])).adopt()
    message = json.loads(sys.stdin.readlines()[0])
    action = message["action"]
    with Path(f"{sys.argv[1]}.log").open("a") as log:
        print(action, file=log)
    # Any other action would reach the real machine.
    assert action in ("ready", "hold", "idle", "noise", "quieten", "unquieten")
    print(
        json.dumps({} if action == "ready" else answer(action, Path(sys.argv[1]), message["request"], None))
    )
