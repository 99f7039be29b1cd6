"""An arm's `sysctl` and `registry`, in the one spelling in which a proof shows them."""

import re
from typing import Annotated

from pydantic import AfterValidator

from patchlab.config.typed import Text
from patchlab.config.values import Name

_HIVE = re.compile(r"(HKLM:?|HKEY_LOCAL_MACHINE)\\", re.IGNORECASE)
# A proof shows every arm's value, and so would publish the host's own.
_SECRET = re.compile(r"secret|passw|(key|token|credentials?|pwd)s?$", re.IGNORECASE)


def _public(name: str) -> str:
    if _SECRET.search(name):
        raise ValueError(f"{name} may hold a secret, which the archive would publish: set it in a role")
    return name


def _sysctl_name(typed: str) -> str:
    name = typed.strip().removeprefix("/proc/sys/")
    if re.match(r"[\w-]+/", name):
        name = name.translate(str.maketrans("./", "/."))
    if not re.fullmatch(r"[\w-]+([./][\w:-]+)+", name, re.ASCII):
        raise ValueError(f"{typed!r} is not a sysctl's name such as vm.swappiness")
    return _public(name)


def _one_line(value: str) -> str:
    if not (words := " ".join(value.split())) or not words.isprintable():
        raise ValueError("give a value, on one line")
    return words


def _registry_name(typed: str) -> str:
    hive = _HIVE.match(typed := typed.strip())
    if not hive or not re.fullmatch(r'[^\\"]+(\\[^\\"]+)+', path := typed[hive.end() :]):
        raise ValueError(rf"{typed!r} is not a key and a value's name, such as HKLM\SOFTWARE\Acme\Level")
    return _public(rf"HKLM\{path}")


def _registry_value(typed: str) -> int | str:
    value = re.sub(r"(?i)^dword:", "0x", typed)  # As a .reg file has it.
    if not re.fullmatch(r"\d+|0x[0-9a-f]+", value, re.IGNORECASE):
        if '"' in value or value.endswith("\\") or not value.isprintable():  # reg.exe would get another.
            raise ValueError("give a number, or one line of text without double quotes or a final backslash")
        return typed
    if (number := int(value, 10 if value.isdecimal() else 16)) >= 2**32:
        raise ValueError(f"{value} is too large for a DWORD")
    return number


def _fact(name: str) -> str:
    return _public(name) if name.startswith(("sysctl.", "registry.")) else name


Fact = Annotated[Name, AfterValidator(_fact)]
Sysctl = dict[Annotated[str, AfterValidator(_sysctl_name)], Annotated[Text, AfterValidator(_one_line)]]
Registry = dict[
    Annotated[str, AfterValidator(_registry_name)], Annotated[Text, AfterValidator(_registry_value)]
]
