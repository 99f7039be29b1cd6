"""The proof: what the running host says about itself."""

from __future__ import annotations

import hashlib
import hmac
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import boot, sysctl, tuning
from .mitigations import Kernel
from .packages import dpkg, family
from .packages import installed as installed_packages
from .system import Json, field, read

CPU = Path("/sys/devices/system/cpu")
_SECURE_BOOT = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
# Kernel arguments whose values say how a machine performs, and neither whose it is nor where.
_HARMLESS = re.compile(
    r"[\w.-]+=(\d|((on|off|auto|force|full|none|nosmt|prctl|seccomp),?)+)|root=/dev/\w+|console=tty[\w,]+"
    r"|(cpuidle\.governor|clocksource|crashkernel|(default_)?hugepages(z)?|elevator|idle|(intel_|amd_)?iommu"
    r"|(intel|amd)_pstate|irqaffinity|isolcpus|maxcpus|mem|nohz_full|nr_cpus|nvme\.(poll|write)_queues"
    r"|nvme_core\.default_ps_max_latency_us|pcie_aspm(\.policy)?|preempt|rcu_nocbs|rootfstype"
    r"|transparent_hugepage|tsc)=[\w,:-]+"
)
_DMI = {
    "hardware.vendor": "sys_vendor",
    "hardware.product": "product_name",
    "hardware.board": "board_name",
    "bios.vendor": "bios_vendor",
    "bios.version": "bios_version",
    "bios.date": "bios_date",
}


def survey(state: Path, packages: list[str]) -> Json:
    """What provisioning still has to do."""
    installed = installed_packages()
    missing = [name for name in packages if name not in installed and not shutil.which(name)]
    if "linux-perf" in missing and "ID=ubuntu" in (read("/etc/os-release") or ""):
        missing.remove("linux-perf")
        missing += [] if any(Path("/usr/lib/linux-tools").glob("*/perf")) else ["linux-tools-generic"]
    if any(any(Path("/usr").glob(f"{home}/bin/postgres")) for home in ("lib/postgresql/*", "pgsql-*")):
        missing = [name for name in missing if not name.startswith("postgresql")]  # The host has its own.
    sources = [Path("/etc/apt/sources.list"), *Path("/etc/apt/sources.list.d").glob("*")]
    return {
        "missing_packages": missing,
        "family": family(),
        "boot_hook": boot.LOADER.has_hook(),
        "updates_itself": not installed.keys().isdisjoint(["unattended-upgrades", "dnf-automatic"]),
        "has_sources": any(field(read(file), r"(deb |Types:)") for file in sources),
        "release": field(read("/etc/os-release"), r'VERSION_CODENAME="?(\w+)') or "",
        "database": (read(dpkg.database() / "status") or "") if missing else "",
    }


def prove(
    state: Path,
    packages: list[str],
    kernel_arguments: list[str],
    switches: Json | None = None,
    patches: Json | None = None,
    disks: Json | None = None,
    salt: str = "",
    settings: Sequence[str] = (),
) -> Json:
    installed = installed_packages()
    command_line = read("/proc/cmdline") or ""
    vulnerabilities = {file.name: read(file) for file in CPU.glob("vulnerabilities/*")}
    facts = {
        "boot.id": boot.boot_id(),
        "boot.cmdline": published(command_line, kernel_arguments, salt or os.urandom(16).hex()),
        # The machine ID itself is confidential.
        "install.id": _digest(f"patchlab {read('/etc/machine-id')}"),
        "os.family": "linux",
        "os.name": field(read("/etc/os-release"), r'PRETTY_NAME="?([^"\n]*)'),
        "kernel.release": os.uname().release,
        "kernel.build": os.uname().version,
        "kernel.arguments": " ".join(word for word in kernel_arguments if word in command_line.split()),
        "packages.digest": _digest(repr(sorted(installed.items()))),
        "hardware.memory_bytes": _memory_bytes(),
        **firmware(Path("/sys/firmware/efi")),
        **{name: read(f"/sys/class/dmi/id/{file}") for name, file in _DMI.items()},
        **processor(read("/proc/cpuinfo") or "", vulnerabilities, switches or {}, command_line),
        **sysctl.facts(settings),
        **{f"tool.{name}": installed.get(name) for name in packages},
        **tuning.facts(),
    }
    # Imports are slow on an emulated host, and most studies need neither.
    if patches:
        from .patches import facts as patch_facts
        from .patches import kernel_packages

        facts.update(patch_facts(patches))
        # A patch's kernel stays installed once it has been used, and counts only while it runs.
        lasting = {name: installed[name] for name in installed.keys() - kernel_packages(patches)}
        facts["packages.digest"] = _digest(repr(sorted(lasting.items())))
    if disks:
        from .devices.drive import address

        for name, disk in disks.items():
            found = {"address": (place := address(name, disk)), "present": place is not None}
            facts.update({f"disk.{name}.{fact}": found[fact] for fact in disk.get("facts", ["address"])})
    return {"facts": facts}


def firmware(efi: Path) -> Json:
    if not efi.is_dir():
        return {"firmware.kind": "bios", "firmware.secure_boot": False}
    variables = list(efi.glob("efivars/*"))
    # Four bytes of attributes come before the value. Without efivarfs, the state is unknown.
    enabled = any(file.read_bytes()[4:] == b"\1" for file in variables if file.name == _SECURE_BOOT)
    return {"firmware.kind": "uefi", "firmware.secure_boot": enabled if variables else None}


def processor(cpuinfo: str, texts: dict[str, str | None], switches: Json, command_line: str = "") -> Json:
    flags = (field(cpuinfo, r"flags\s*: (.*)") or "").split()
    return {
        "hardware.cpu": field(cpuinfo, r"model name\s*: (.*)"),
        "hardware.cpus": len(re.findall(r"^processor\s*:", cpuinfo, re.MULTILINE)),
        "hardware.virtual": "hypervisor" in flags,
        "cpu.microcode": field(cpuinfo, r"microcode\s*: (.*)"),
        **Kernel(texts, flags, command_line.split()).facts(switches),
        **{f"vulnerability.{name}": text for name, text in sorted(texts.items())},
    }


def published(command_line: str, of_the_study: list[str], salt: str) -> str:
    """Network boots put addresses and passwords there. Without the salt, no digest can be guessed."""
    words, for_init = [], False
    for word in re.findall(r'(?:"[^"]*"?|[^\s"])+', command_line):
        name = field(word, r"([\w.-]+=)") or ""
        is_flag = not for_init and re.fullmatch(r"[\w.-]+", word)
        if word in of_the_study or is_flag or _HARMLESS.fullmatch(word):
            words.append(word)
        else:
            words.append(f"{name}<{hmac.digest(salt.encode(), word.encode(), 'sha256').hex()[:8]}>")
        for_init |= word == "--"
    return " ".join(words)


def _memory_bytes() -> int | None:
    """Counted in memory blocks, since MemTotal moves a little from boot to boot."""
    memory = Path("/sys/devices/system/memory")
    block = read(memory / "block_size_bytes")
    return int(block, 16) * len(list(memory.glob("memory[0-9]*"))) if block else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
