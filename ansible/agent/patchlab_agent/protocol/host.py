"""The actions that bring a host into an arm, prove it, and undo it."""

from typing import Any, Optional, TypedDict

from .common import Action, Changed, Checkable

Patches = dict[str, dict[str, Any]]  # Entries of the catalogue, by name.
Switches = dict[str, dict[str, Any]]  # Rows of the table of mitigations, by name.


class SurveyRequest(TypedDict):
    packages: list[str]


class SurveyAnswer(TypedDict):
    missing_packages: list[str]
    family: str  # By its package manager. Empty if that is of none.
    boot_hook: bool
    updates_itself: bool
    has_sources: bool  # Of packages.
    release: str  # Its code name, such as bookworm.
    database: str  # The package manager's, where packages are missing.


class ListRequest(TypedDict, total=False):
    as_found: bool


class _Exchanged(TypedDict, total=False):
    exchanged: bool


class AddRequest(_Exchanged):
    files: dict[str, str]  # By package, its file's SHA-256.


class ProveRequest(TypedDict, total=False):
    packages: list[str]
    kernel_arguments: list[str]
    switches: Switches
    patches: Patches
    disks: dict[str, Any]
    salt: str
    settings: list[str]  # Facts of the kinds sysctl.* and registry.*.


class FactsAnswer(TypedDict):
    facts: dict[str, Any]


class SwitchRequest(Checkable, total=False):
    kernel_arguments: list[str]
    kernel: str
    mitigations: dict[str, Any]
    switches: Switches
    driver: str
    registry: dict[str, Any]


class SysctlRequest(Checkable):
    values: dict[str, str]


class RebootAnswer(Changed, total=False):
    boot_id: str  # Of the boot that is ending.


class ReadyRequest(TypedDict, total=False):
    after_boot: str


class ReadyAnswer(TypedDict):
    boot_id: str


class KernelRequest(TypedDict):
    kernel: str


class QuietenRequest(Checkable, total=False):
    keep: list[str]


class IdleRequest(TypedDict):
    seconds: float


class IdleAnswer(Changed):
    bios_version: Optional[str]
    deep_share: Optional[float]
    smt: Optional[bool]
    turbo: Optional[bool]
    source: str


class ApplyRequest(Checkable, total=False):
    applied: Patches
    withheld: Patches
    exchanged: bool


class ApplyAnswer(Changed, total=False):
    kernel: Optional[str]
    # With these nothing has changed yet: the controller sends `missing`, fetches `kept` and asks again.
    folder: str
    missing: list[str]
    kept: list[str]


class InstallRequest(Checkable, total=False):
    applied: Patches
    tried: list[str]
    reboots: int


class InstallAnswer(RebootAnswer, total=False):
    again: InstallRequest  # What to add to the next request.


class ProvisionRequest(Checkable, total=False):
    drivers: dict[str, Any]


class ToolsRequest(Checkable):
    tools: dict[str, dict[str, Any]]


class ToolsAnswer(Changed, total=False):
    lacking: list[str]


class AcceptanceRequest(TypedDict, total=False):
    run: str
    disks: dict[str, Any]
    changes: bool
    switches: Switches


class AcceptanceAnswer(Changed, FactsAnswer):
    pass


class EchoRequest(TypedDict):
    sha256: str


class EchoAnswer(Changed):
    archive: str


_LINUX, _WINDOWS = ("linux",), ("windows",)
ACTIONS = {
    "survey": Action(SurveyRequest, SurveyAnswer, _LINUX, read_only=True),
    "packages.list": Action(ListRequest, FactsAnswer, _LINUX, read_only=True),
    "packages.add": Action(AddRequest, ApplyAnswer, _LINUX),
    "provision": Action(ProvisionRequest, Changed, _WINDOWS),
    "tools": Action(ToolsRequest, ToolsAnswer, _WINDOWS),
    "patches.apply": Action(ApplyRequest, ApplyAnswer, _LINUX),
    "patches.install": Action(InstallRequest, InstallAnswer, _WINDOWS),
    "patches.restore": Action(Checkable, Changed, _LINUX),
    "switch": Action(SwitchRequest, RebootAnswer),
    "restore": Action(Checkable, RebootAnswer),
    "ready": Action(ReadyRequest, ReadyAnswer, read_only=True),
    "booted": Action(KernelRequest, Changed, _LINUX, read_only=True),
    "sysctl": Action(SysctlRequest, Changed, _LINUX),
    "quieten": Action(QuietenRequest, Changed),
    "unquieten": Action(Checkable, Changed),
    "idle": Action(IdleRequest, IdleAnswer, read_only=True),
    "prove": Action(ProveRequest, FactsAnswer, read_only=True),
    "acceptance": Action(AcceptanceRequest, AcceptanceAnswer, read_only=True),
    "echo": Action(EchoRequest, EchoAnswer, _WINDOWS),
}
