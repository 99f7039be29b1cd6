"""`plan.json`: what the run loop executes. A resumed run reads this, never the study."""

from typing import Literal

from pydantic import BaseModel, Field

from patchlab.devices.model import DeviceSpec
from patchlab.inventory import Host
from patchlab.patches.model import Patch
from patchlab.patches.state import PatchState
from patchlab.platforms import DEBIAN, System, family_of
from patchlab.workloads.job import Job
from patchlab_analysis.records.run import Facts, RunRecord

DEFAULT_IMAGE = DEBIAN.default_image


class ArmPlan(BaseModel):
    image: str | None = None
    kernel_arguments: list[str] = []
    absent_arguments: list[str] = []  # Other arms', which its proofs must not show.
    tuning: Literal["stock", "quiet"] = "stock"
    os: System = "linux"
    family: str = Field(default_factory=lambda known: family_of(known["os"]).name)
    patches: PatchState = PatchState()
    mitigations: dict[str, bool | str | None] = {}
    sysctl: dict[str, str] = {}
    registry: dict[str, int | str] = {}
    driver: str | None = None
    bios: dict[str, bool | str] = {}
    by_hand: str = ""
    jobs: dict[str, Job]  # By cell. A derived score has none.
    searches: dict[str, dict[str, Job]] = {}  # By cell, then candidate. Round 0 picks the cell's job.


class DiskUse(BaseModel):
    name: str  # The inventory's.
    label: str
    erased: bool
    bytes_written: int
    size_known: bool  # If not, its conditioning is not counted.
    imaged: bool = False


class TimeEstimate(BaseModel):
    rounds: int
    boots: int
    seconds: dict[str, float]  # By what the host is doing.
    disks: list[DiskUse]

    @property
    def hours(self) -> float:
        return sum(self.seconds.values()) / 3600


class Install(BaseModel):
    """The system disk that an arm boots from."""

    image: str
    slot: int = 0
    each_boot: bool = False  # The image is written afresh before every boot.


class HostPlan(BaseModel):
    installs: dict[str, Install] = {}  # By arm. A host that keeps its own OS has none.
    devices: dict[str, dict[str, DeviceSpec]]  # By arm, then device.
    boot_seconds: float  # The expected cost of a boot, without conditioning and measuring.
    conditioning_seconds: float = 0  # The expected conditioning in each boot.
    once_seconds: float = 0  # The expected conditioning that is done once, in the first round.
    least: TimeEstimate | None = None  # If all is decided at the first look.
    most: TimeEstimate | None = None


class Plan(BaseModel):
    record: RunRecord
    arms: dict[str, ArmPlan]
    hosts: dict[str, HostPlan]
    retire_together: list[list[str]]  # Every cell is in one group; a group stops when all of it is decided.
    packages: list[str] = []  # Packages that the jobs and devices need on a host.
    generators: list[str] = []  # Those that make a server's load, on the host or on its peer.
    windows_tools: list[str] = []
    templates: dict[str, str] = Field({}, exclude=True)  # The lab's own, which are kept among the inputs.
    hours: float | None = None  # The budget.
    unrunnable: list[str] = []  # Why `run` must refuse this plan, in plain sentences.
    warnings: list[str] = Field([], exclude=True)  # What is probably not meant.

    @property
    def image(self) -> str:
        """The baseline's."""
        return self.arms[self.record.baseline].image or DEFAULT_IMAGE

    @property
    def job_seconds(self) -> float:
        """Of the longest boot."""
        return max(sum(job.seconds for job in arm.jobs.values()) for arm in self.arms.values())

    def patches(self) -> list[tuple[str, Patch, bool]]:
        """Each with its name, and whether no arm applies it."""
        states = [arm.patches for arm in self.arms.values()]
        applied = {name: patch for state in states for name, patch in state.applied.items()}
        withheld = {name: patch for state in states for name, patch in state.withheld.items()}
        return [(name, patch, name not in applied) for name, patch in (withheld | applied).items()]

    def install(self, host: Host, arm: str) -> Install | None:
        return self.hosts[host.name].installs.get(arm)

    def expected(self, host: str, arm: str) -> Facts:
        (of_arm,) = (each.expected for each in self.record.arms if each.name == arm)
        (of_host,) = (each.expected for each in self.record.hosts if each.name == host)
        return of_arm | of_host
