"""A controller and its hosts, each in namespaces of its own. Each host runs a real sshd."""

import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from patchlab.processes import tool_environment
from tests.lab.runs import inventory_of
from tests.namespaces import held, namespace

HOST = """
mkdir -p /run/var/{empty,tmp,lib/dpkg}; mount --bind /var/tmp /run/var/tmp; mount --rbind /run/var /var
mount --bind dpkg /var/lib/dpkg
mount --bind passwd /etc/passwd; mount --bind shadow /etc/shadow
"$0" -f sshd_config -E "$PWD/sshd.log"
until grep -q listening sshd.log; do sleep 0.02; done
echo up; cat; true
"""
SSHD = """
HostKey {key}
AuthorizedKeysFile {key}.pub
StrictModes no
PerSourcePenalties no
PidFile none
LogLevel VERBOSE
SetEnv PATH=/usr/bin:/usr/sbin
"""


class Network:
    def __init__(self, folder, tools):
        self.folder, self.sshd, self.hosts = folder, tools / "bin" / "sshd", []
        self.environment = tool_environment() | {"ANSIBLE_SSH_CONTROL_PATH_DIR": "/run/control"}

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", self.folder / "key"], check=True)
        (self.folder / "known_hosts").write_text(f"* {(self.folder / 'key.pub').read_text()}")
        self._open = ExitStack()
        self._holder = self._open.enter_context(namespace())
        self.namespace = Path(f"/proc/{self._holder.pid}/ns/net").readlink()
        return self

    def __exit__(self, *error):
        for host in self.hosts:
            host.power_off()
        self._open.close()

    def inside(self, *command):
        """The command line that runs this on the controller."""
        enter = [
            "nsenter",
            f"--target={self._holder.pid}",
            *self._holder.kinds.split(),
            f"--wdns={self.folder}",
        ]
        return [*enter, *map(str, command)]

    def seen(self, path):
        """The controller's file, which may be on a file system that only it has."""
        return Path(f"/proc/{self._holder.pid}/root{path}")

    def shell(self, script):
        subprocess.run(self.inside("sh", "-ec", script), check=True, env=self.environment)

    def patchlab(self, *arguments):
        command = self.inside(sys.executable, "-m", "patchlab", *arguments)
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=self.environment
        )

    def is_connected(self, host):
        listing = self.inside("ss", "-Ht", "state", "established", "dst", host.address)
        return bool(subprocess.check_output(listing, env=self.environment))

    def add(self, **variables):
        self.hosts.append(host := Host(self, len(self.hosts) + 1, variables))
        host.power_on()
        return host

    def inventory(self, count=None):
        return inventory_of(self.folder, {host.name: host.variables for host in self.hosts[:count]})


class Host:
    """It shares this machine's kernel, so patchlab may not manage it. Its package database is a copy."""

    def __init__(self, network, number, variables):
        self.network, self.name, self.address = network, f"host-{number}", f"192.0.2.{4 * number + 2}"
        self.gateway = f"192.0.2.{4 * number + 1}"
        self.folder, self._init = network.folder / self.name, None
        self.home, self.scratch = self.folder / "home", self.folder / "scratch"
        for folder in (self.home, self.scratch, self.folder / "dpkg" / "info"):
            folder.mkdir(parents=True)
        shutil.copy("/var/lib/dpkg/status", self.folder / "dpkg")
        (self.folder / "passwd").write_text(f"root:*:0:0::{self.home}:/bin/sh\nsshd:*:99:99::/:/bin/false\n")
        (self.folder / "shadow").write_text("root:no-password:::::::\n")
        (self.folder / "sshd_config").write_text(SSHD.format(key=network.folder / "key"))
        network.shell(f"""
            ip netns add {self.name}; ip link add {self.name} up type veth peer name card netns {self.name}
            ip address add {self.gateway}/30 dev {self.name}
            ip -n {self.name} address add {self.address}/30 dev card; ip -n {self.name} link set card up
        """)
        self.options = [
            "-Fnone",
            f"-i{network.folder}/key",
            f"-oUserKnownHostsFile={network.folder}/known_hosts",
        ]
        self.variables = {
            "ansible_host": self.address,
            "ansible_user": "root",
            "ansible_ssh_common_args": shlex.join(self.options),
            "patchlab_managed": False,
            "patchlab_disks": {"scratch": {"directory": str(self.scratch)}},
            **variables,
        }

    def ssh(self, script):
        """The command line that runs this on the host."""
        return self.network.inside("ssh", *self.options, f"root@{self.address}", script)

    def shell(self, script):
        subprocess.run(self.ssh(script), check=True, stdin=subprocess.DEVNULL)

    def installing(self, name):
        """A script by which dpkg installs an empty package of that name, in this host's database."""
        (package := self.folder / name / "DEBIAN").mkdir(parents=True)
        fields = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: empty\n"
        (package / "control").write_text(fields)
        here = "--admindir=dpkg --instdir=scratch --log=/dev/null --force-not-root --no-triggers"
        return f"cd {self.folder}; dpkg-deb -b {name}; dpkg {here} -i {name}.deb"

    def cable(self, plugged):
        """Unplugged, packets vanish, and neither end is told."""
        change = "add" if plugged else "del"
        self.network.shell(f"ip -n {self.name} address {change} {self.address}/30 dev card")

    def power_on(self):
        (self.folder / "sshd.log").write_text("")
        apart = ["ip", "netns", "exec", self.name, "unshare", "--pid", "--fork", "--mount-proc"]
        self._init = held(
            self.network.inside(*apart, f"--wd={self.folder}", "bash", "-ec", HOST, self.network.sshd)
        )

    def power_off(self):
        if self._init:
            self._init.communicate()
        self._init = None

    @property
    def logins(self):
        """How many commands sshd has been sent."""
        return (self.folder / "sshd.log").read_text().count("Starting session")
