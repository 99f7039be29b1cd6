"""An arm: one state of the machine."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    SerializeAsAny,
    TypeAdapter,
    create_model,
    model_validator,
)

from patchlab.config.typed import ANY_CASE, MAY_BE_BLANK, Label, Names, Prose, Text
from patchlab.config.values import Name, Strict, Switch
from patchlab.devices.model import Device
from patchlab.platforms.kernel_arguments import KernelArguments
from patchlab.platforms.mitigations import SWITCHES, Mitigation, Position, arguments_of, switches_in
from patchlab.platforms.settings import Fact, Registry, Sysctl
from patchlab.workloads.kind import Overrides

NO_STATE = ("description", "factors", "declares", "one_way")  # Keys that ask nothing of a machine.


class Patches(Strict):
    applied: Names = []
    withheld: Names = []

    @model_validator(mode="after")
    def _none_is_both(self) -> Self:
        if both := sorted(set(self.applied) & set(self.withheld)):
            raise ValueError(f"{both[0]} is both applied and withheld: keep it in one list")
        return self


class _Switches(Strict):
    all: Switch | None = None

    @model_validator(mode="after")
    def _off_is_off(self) -> Self:
        if self.all is False and any(on for _, on in self):
            raise ValueError("`all: off` overrules a switch that is on: remove one of them")
        return self

    @property
    def stated(self) -> dict[str, Position]:
        return {name: position for name, position in self if position is not None}

    @property
    def arguments(self) -> list[str]:
        return arguments_of(self.stated)


def _position_of(row: Mitigation) -> Any:
    def parse(typed: object) -> Position | None:
        if (word := str(typed).strip().lower()) in row.modes:
            return word
        try:
            return TypeAdapter(bool | None).validate_python(typed)
        except ValueError:
            raise ValueError(f"{typed!r} is not on, off or a mode: {', '.join(row.modes)}") from None

    either = Annotated[Position | None, PlainValidator(parse, json_schema_input_type=Position | None)]
    return either if row.modes else Switch | None


if TYPE_CHECKING:
    Mitigations = _Switches
else:
    Mitigations = create_model(
        "Mitigations",
        __base__=_Switches,
        __doc__="A switch that is left out stays as the OS has it.",
        **{
            name: (_position_of(row), Field(None, description=row.description))
            for name, row in SWITCHES.items()
        },
    )


class Bios(Strict):
    """A vendor-neutral BIOS profile. A setting that is left out stays as it is."""

    c_states: Switch | None = None
    c1e: Switch | None = None
    turbo: Switch | None = None
    smt: Switch | None = None
    multicore_enhancement: Switch | None = None
    power_profile: Annotated[Literal["performance", "balanced", "power-saving"], ANY_CASE] | None = None


class Arm(Strict):
    description: Prose = ""
    image: Name | None = None
    """It decides the arm's OS. By default, what the host has."""
    patches: Annotated[Patches, MAY_BE_BLANK] = Patches()
    mitigations: Annotated[Mitigations, MAY_BE_BLANK] = Mitigations()
    kernel_arguments: KernelArguments = []
    """Added to the kernel's command line."""
    sysctl: Annotated[Sysctl, MAY_BE_BLANK] = {}
    """Linux's kernel parameters, set after each boot."""
    registry: Annotated[Registry, MAY_BE_BLANK, SerializeAsAny()] = {}
    """Windows' registry values, set before each boot. A number becomes a DWORD."""
    programs: Names = []
    """Files from the study's folder, such as two builds of a program. They go beside each command."""
    driver: Name | None = None
    """The storage driver to install."""
    bios: Annotated[Bios, MAY_BE_BLANK] = Bios()
    """Settings that differ from the study's BIOS profile."""
    tuning: Annotated[Literal["stock", "quiet"], ANY_CASE] = "stock"
    devices: dict[Label, Annotated[Device, MAY_BE_BLANK]] = {}
    """Each replaces the study's device of that name."""
    workloads: Annotated[Overrides, MAY_BE_BLANK] = Overrides()
    """Changes to every workload."""
    factors: dict[Label, Annotated[Text, AfterValidator(str.strip)]] = {}
    """This arm's level of each crossed factor."""
    by_hand: Prose = ""
    """What an operator must do to reach this arm. The run pauses for it, and `expect` proves the outcome."""
    one_way: Switch = False
    """The change cannot be undone, so the arm runs last, in a block, and its result is confounded."""
    expect: dict[Fact, Text] = {}
    """More facts that every proof of this arm must show."""
    declares: Names = []
    """Patterns of more facts in which this arm may differ from the baseline."""

    @property
    def switches(self) -> dict[str, Position]:
        """Its mitigations, whether `mitigations` or a raw kernel argument sets them."""
        raw = {name: to for word in self.kernel_arguments for name, to in switches_in(word).items()}
        return self.mitigations.stated | raw

    def with_programs(self, digests: Iterable[tuple[str, str]]) -> "Arm":
        """For comparing arms: each program's name and hash in place of its path, which an archive changes."""
        return self.model_copy(update={"programs": sorted(map("/".join, digests))})

    @property
    def besides_switches(self) -> "Arm":
        """What else it asks of a machine."""
        others = [word for word in self.kernel_arguments if not switches_in(word)]
        blank = {key: Arm.model_fields[key].default for key in ("mitigations", *NO_STATE)}
        return self.model_copy(update=blank | {"kernel_arguments": others})

    @property
    def settings(self) -> dict[str, int | str]:
        """As facts."""
        kinds = {"sysctl": self.sysctl, "registry": self.registry}
        return {f"{kind}.{name}": value for kind, values in kinds.items() for name, value in values.items()}
