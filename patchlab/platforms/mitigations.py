"""The table of mitigations, jobs/mitigations.yml, which explains its own keys."""

import difflib
from collections.abc import Iterable, Iterator, Mapping

from pydantic import JsonValue, TypeAdapter

from patchlab import paths
from patchlab.config.values import Strict
from patchlab.config.yaml_file import read_yaml
from patchlab.platforms.kernel_arguments import KernelArguments, subject

Position = bool | str  # Of a switch: on, off, or the name of a mode.
_VECTORS_AFTER = "mitigations=auto"
_NEAR_MISS = 0.85
_MEANT = dict.fromkeys(("of", "0", "no", "false", "disable", "disabled"), "off")
_MEANT |= dict.fromkeys(("1", "yes", "true", "enable", "enabled"), "on")


class Mode(Strict):
    argument: str
    text: str
    needs: list[str] = []


class Mitigation(Strict):
    description: str = ""
    enable: KernelArguments = []
    disable: KernelArguments = []
    aliases: KernelArguments = []
    vector: str = ""
    modes: dict[str, Mode] = {}
    proof: dict[str, JsonValue] = {}
    drags: list[str] = []
    held_by: list[str] = []
    windows: dict[str, str] = {}
    always: bool = False
    parameters: list[str] = []
    moves: list[str] = []

    def arguments(self, position: Position) -> list[str]:
        if isinstance(position, str):
            return [self.modes[position].argument]
        return self.enable if position else self.disable


_FILE = paths.BUNDLE / "jobs" / "mitigations.yml"
MITIGATIONS = TypeAdapter(dict[str, Mitigation]).validate_python(read_yaml(_FILE).plain())
SWITCHES = {name: row for name, row in MITIGATIONS.items() if row.disable or row.vector}


def _subjects(name: str) -> set[str]:
    row = MITIGATIONS[name]
    return set() if row.vector else set(map(subject, [name, *row.parameters, *row.disable]))


def arguments_of(switches: Mapping[str, Position]) -> list[str]:
    """As Linux takes them. The attack vectors share one argument."""
    words = [word for name, position in switches.items() for word in SWITCHES[name].arguments(position)]
    vectors = [SWITCHES[name].vector for name, on in switches.items() if SWITCHES[name].vector and not on]
    if not vectors or switches.get("all") is False:
        return words
    return [",".join([_VECTORS_AFTER, *vectors]), *(word for word in words if word != _VECTORS_AFTER)]


def switches_in(argument: str) -> dict[str, Position]:
    """What a raw kernel argument does, if switches could say all of it."""
    first, *rest = argument.split(",")
    vectors = {row.vector: name for name, row in SWITCHES.items() if row.vector}
    if first == _VECTORS_AFTER and rest and set(rest) <= vectors.keys():
        return {vectors[word]: False for word in rest}
    key, equals, value = argument.partition("=")
    word = key.replace("-", "_") + equals + value
    for name, row in SWITCHES.items():
        positions: list[Position] = [True, False, *row.modes]
        for position in positions:
            if word in row.arguments(position) or (position is False and word in row.aliases):
                return {name: position}
    return {}


def moved_by(argument: str) -> Iterator[str]:
    """Patterns of the facts that a kernel argument may move by way of a mitigation."""
    subjects = {subject(argument), *(["smt"] if "nosmt" in argument.split(",") else [])}
    for name, row in MITIGATIONS.items():
        if subjects & _subjects(name):
            moved = [name, *row.drags] if row.proof else []
            yield from ["vulnerability.*", *row.moves, *(f"mitigation.{each}" for each in moved)]
            if isinstance(switches_in(argument).get(name), str):
                yield f"mitigation.{name}.mode"


def near_misses(arguments: Iterable[str]) -> Iterator[str]:
    """Linux passes over an argument that it does not know, and the arm would then measure nothing."""
    known = sorted(each for name in MITIGATIONS for each in _subjects(name))
    for argument in arguments:
        close = difflib.get_close_matches(subject(argument).lower(), known, 1, _NEAR_MISS)
        if close and close[0] != subject(argument):
            yield f"{argument} is no argument that patchlab knows. Did you mean {close[0]}?"
        elif not switches_in(argument) and switches_in(meant := _spelt_as_linux_does(argument)):
            yield f"{argument} is no argument that patchlab knows. Did you mean {meant}?"


def _spelt_as_linux_does(argument: str) -> str:
    """A module's parameter takes 0 and 1 too."""
    name, _, value = argument.lower().partition("=")
    return argument if "." in name else f"{name}={_MEANT.get(value, value)}"
