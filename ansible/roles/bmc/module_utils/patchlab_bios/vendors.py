"""Vendor maps: from the neutral settings to one vendor's attributes."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from .bmc import Attributes, BiosRefusedError
from .profile import SETTINGS, Profile, word

Wishes = dict[str, list[str]]  # By attribute, every spelling of the value that is wanted.


@dataclass(frozen=True)
class Recipe:
    values: Wishes
    needs: Wishes  # In order. They unlock the values.

    def is_met(self, current: Attributes) -> bool:
        # Under a preset, the value that is shown need not be the one in force.
        return are_met(self.needs, current) and are_met(self.values, current)


@dataclass(frozen=True)
class Vendor:
    file: Path
    manufacturers: list[str]
    job_queues: list[str]
    known_by: str  # An attribute that only this one of a manufacturer's kinds has.
    recipes: dict[tuple[str, str], Recipe]

    def recipes_for(self, profile: Profile) -> list[Recipe]:
        if lacking := [
            f"{name}: {value}" for name, value in profile.items() if (name, value) not in self.recipes
        ]:
            raise BiosRefusedError(f"this BIOS has no setting for {', '.join(lacking)}, by {self.file}")
        return [self.recipes[each] for each in profile.items()]


def choose(folders: list[Path], manufacturer: str, name: str, attributes: Callable[[], Attributes]) -> Vendor:
    """From the first folder that has a map of that name, or else for that manufacturer."""
    for folder in folders:
        files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in (".yml", ".yaml"))
        maps = [load(file) for file in files if not name or file.stem == name]
        make = manufacturer.lower()
        found = [each for each in maps if name or any(make.startswith(m.lower()) for m in each.manufacturers)]
        if not name and any(each.known_by for each in found):
            own = [each for each in found if each.known_by and attribute(each.known_by, attributes())]
            found = own or [each for each in found if not each.known_by]
        if len(found) > 1:
            raise BiosRefusedError(
                f"{' and '.join(str(each.file) for each in found)} fit alike: set bios_vendor"
            )
        if found:
            return found[0]
    wanted = f"named {name}" if name else f'for the manufacturer "{manufacturer}"'
    raise BiosRefusedError(f"there is no BIOS map {wanted}. Add one to {folders[0]}.")


def attribute(name: str, among: Iterable[str]) -> str | None:
    """Firmware versions differ in case, in punctuation and in suffixes such as _3D22 or #0840."""
    if name in among:
        return name
    found = [
        each for each in among if _bare(name) in (_bare(each), _bare(re.sub(r"[_#][0-9A-F]{4}$", "", each)))
    ]
    if len(found) > 1:
        raise BiosRefusedError(f"{name} could be {' or '.join(found)}: name one of them in the BIOS map")
    return found[0] if found else None


def are_met(wishes: Wishes, current: Attributes) -> bool:
    return all(_is_one_of(current.get(attribute(name, current) or ""), each) for name, each in wishes.items())


def changes(wishes: Wishes, current: Attributes, choices: dict[str, list[str]]) -> Attributes:
    """What is left to set, in this firmware's own spelling."""
    found = {}
    for wish, spellings in wishes.items():
        if not (name := attribute(wish, current)):
            raise BiosRefusedError(f"this BIOS has no attribute {wish}")
        if _is_one_of(current[name], spellings):
            continue
        allowed = [each for each in spellings if each in (choices.get(name) or spellings)]
        if not allowed:
            takes = ", ".join(dict.fromkeys(choices[name]))
            raise BiosRefusedError(f"{name} takes {takes}, but not {' or '.join(spellings)}")
        # Without a registry, a spelling that this BIOS uses elsewhere is the best guess.
        best = next((each for each in allowed if each in current.values()), allowed[0])
        found[name] = yaml.safe_load(best) if isinstance(current[name], int) else best
    return found


def load(file: Path) -> Vendor:
    try:
        top = _mapping(
            yaml.load(file.read_bytes(), _TextLoader),
            "the file",
            {"manufacturer", "known_by", "job_queue", "settings"},
        )
        settings = _mapping(top.get("settings"), "settings", SETTINGS)
        recipes = {key: recipe for name in settings for key, recipe in _recipes(name, settings[name]).items()}
        queues, marks = (_texts(top[key], key) if key in top else [] for key in ("job_queue", "known_by"))
        makers = _texts(top.get("manufacturer"), "manufacturer")
        return Vendor(file, makers, [queue.rstrip("/") for queue in queues], next(iter(marks), ""), recipes)
    except (yaml.YAMLError, ValueError, OSError, RecursionError) as error:
        raise BiosRefusedError(f"{file}: {error}") from None


class _TextLoader(yaml.BaseLoader):
    """Every scalar stays text: a BIOS's Off is not false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"{twice[0]} is given twice, from line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


def _recipes(setting: str, entry: object) -> dict[tuple[str, str], Recipe]:
    typed = _mapping(entry, setting)
    given = {word(key): value for key, value in typed.items()}
    if len(given) < len(typed):
        raise ValueError(f"{setting} says the same thing twice: {', '.join(typed)}")
    _mapping(given, setting, [*SETTINGS[setting], "needs"])
    needs = _wishes(given.pop("needs"), f"{setting}.needs") if "needs" in given else {}
    return {(setting, key): Recipe(_wishes(value, f"{setting}.{key}"), needs) for key, value in given.items()}


def _wishes(entry: object, where: str) -> Wishes:
    return {name: _texts(value, f"{where}.{name}") for name, value in _mapping(entry, where).items()}


def _mapping(entry: object, where: str, keys: Iterable[str] = ()) -> dict[str, Any]:
    if not isinstance(entry, dict) or not entry:
        raise ValueError(f"{where} must be a mapping that is not empty")
    if unknown := [key for key in entry if keys and key not in keys]:
        raise ValueError(f"{where} has {unknown[0]}, but takes only {', '.join(sorted(keys))}")
    return entry


def _texts(entry: object, where: str) -> list[str]:
    texts = entry if isinstance(entry, list) else [entry]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError(f"{where} must be a value or a list of values")
    return [str(text).strip() for text in texts]


def _is_one_of(value: object, spellings: list[str]) -> bool:
    return value is not None and str(value).lower() in map(str.lower, spellings)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
