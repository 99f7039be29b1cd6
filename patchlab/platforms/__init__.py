"""What the controller knows of each kind of operating system."""

import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from debian.debian_support import Version

from patchlab.platforms import rpm

System = Literal["linux", "windows"]

_POWERSHELL = "powershell", "-NoProfile", "-NonInteractive", "-Command"
# A trap holds for its whole script, so a missing program ends it. The status is that of the last program.
_POWERSHELL_STATUS = "if (-not $?) { exit 1 }; exit $LASTEXITCODE; trap { break }"


@dataclass(frozen=True, eq=False)
class Family:
    """Systems that are imaged, patched and booted alike. Several may share an `os`."""

    name: str
    os: System
    templates: str  # Its folder in packer/.
    borrowed_templates: tuple[str, ...]  # Other folders there, whose scripts its builds run.
    firmwares: tuple[str, ...]  # That its images boot by, unless one says otherwise.
    longest_host_name: int
    default_image: str  # Empty where a lab must supply the media.
    built_from_media: bool  # By its installer, for one kind of firmware. Otherwise from a mirror's packages.
    runs_in_virtual_lab: bool

    takes_kernel_arguments: bool  # Otherwise its mitigations are switched in the registry.
    takes_drivers: bool  # As an arm's `driver`, rather than as a patch.
    patches_come_off: bool  # So arms with different patches can share an install.
    patch_keys: tuple[str, ...]  # The keys of a catalogue entry that not every family has.
    patches_move: tuple[str, ...]  # Patterns of facts, beyond those that any family's patch may move.

    version_key: Callable[[str], Any]  # Sorts the versions of its packages.

    shell: tuple[str, ...]  # Runs the command line that is put after it.
    strict_shell: Callable[[str], list[str]]  # For a line of several steps, which fails if one of them does.
    command_line: Callable[[Iterable[str]], str]
    newline: str
    runs_scripts: bool  # Those of jobs/templates, which are for `sh`.
    takes_programs: bool  # An arm's `programs`.
    links_target: bool  # A job finds its device as a link in its working folder.
    fio_engines: Mapping[str, str]  # By a workload's `engine`. The first is fio's own default.
    fio_measures_cpu: bool
    has_winsat: bool
    pinned_tools: tuple[str, ...]  # Brought by patchlab, where no package manager has them.
    meters: tuple[str, ...]

    @property
    def title(self) -> str:
        return "Red Hat" if self.name == "redhat" else self.os.title()


DEBIAN = Family(  # And its derivatives, such as Ubuntu: apt, dpkg and GRUB.
    name="debian",
    os="linux",
    templates="linux",
    borrowed_templates=(),
    firmwares=("bios", "uefi"),
    longest_host_name=63,
    default_image="debian-12",
    built_from_media=False,
    runs_in_virtual_lab=True,
    takes_kernel_arguments=True,
    takes_drivers=False,
    patches_come_off=True,
    patch_keys=("kernel", "microcode", "kernel_arguments"),
    patches_move=("package.*", "packages.digest", "kernel.release", "kernel.build"),
    version_key=Version,
    shell=("sh", "-c"),
    strict_shell=lambda line: ["bash", "--posix", "-eo", "pipefail", "-c", line],  # dash has no pipefail.
    command_line=shlex.join,
    newline="\n",
    runs_scripts=True,
    takes_programs=True,
    links_target=True,
    fio_engines={"sync": "psync", "async": "libaio", "io_uring": "io_uring"},
    fio_measures_cpu=True,
    has_winsat=False,
    pinned_tools=(),
    meters=("rapl", "redfish", "command"),
)

WINDOWS = Family(  # And Windows Server.
    name="windows",
    os="windows",
    templates="windows",
    borrowed_templates=(),
    firmwares=("bios", "uefi"),
    longest_host_name=15,
    default_image="",
    built_from_media=True,
    runs_in_virtual_lab=False,
    takes_kernel_arguments=False,
    takes_drivers=True,
    patches_come_off=False,
    patch_keys=("build", "ubr"),
    patches_move=("os.ubr", "kernel.*"),
    version_key=Version,
    shell=_POWERSHELL,
    strict_shell=lambda line: [*_POWERSHELL, f"{line}\n{_POWERSHELL_STATUS}"],
    command_line=subprocess.list2cmdline,
    newline="\r\n",
    runs_scripts=False,
    takes_programs=False,
    links_target=False,
    fio_engines={"async": "windowsaio"},
    fio_measures_cpu=False,
    has_winsat=True,
    pinned_tools=("diskspd", "fio"),
    meters=("command",),
)

REDHAT = replace(  # RHEL, AlmaLinux and Rocky: dnf, rpm and grubby.
    DEBIAN,
    name="redhat",
    templates="redhat",
    borrowed_templates=("linux",),
    firmwares=("bios",),
    default_image="",
    built_from_media=True,
    runs_in_virtual_lab=False,
    version_key=rpm.version_key,
)

FAMILIES = {family.name: family for family in (DEBIAN, REDHAT, WINDOWS)}


def family_of(os: str, name: str | None = None) -> Family:
    """The named family. Where only the OS is stated, it is the first family of that OS."""
    fitting = {each.name: each for each in FAMILIES.values() if each.os == os}
    if name and name not in fitting:
        raise ValueError(f"{name!r} is not a family of {os.title()}: use {' or '.join(fitting)}")
    return fitting[name or next(iter(fitting))]
