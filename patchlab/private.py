"""What may leave the controller. Archives are published, so only what is listed here gets into one."""

import json
import os
import re
import sys
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from patchlab import paths

# What an archive keeps of each host's variables. Of its disks and its meter it keeps less.
_OF_A_HOST = [
    "os",
    "family",
    "power",
    "managed",
    "identical",
    "rig",
    "boot_time",
    "reimage_time",
    "slots",
    "firmware",
    "secure_boot",
    "bios",
    "roles",
]
# The variables whose values a message keeps: those of the archive's own inventory, and words of Ansible's.
_PUBLISHED = re.compile(
    rf"patchlab_({'|'.join(_OF_A_HOST)}|disks)|ansible_(connection|become_method|shell_type)"
    r"|inventory_hostname(_short)?|group_names"
)
# The operator's own terminal also gets what tells which host, account or file is at fault.
_PLACES = re.compile(
    r"ansible_(ssh_)?(host|port|user|private_key_file)|ansible_python_interpreter|bmc_(address|user|ca_path)"
    r"|inventory_(file|dir)|patchlab_mac|HOME|PWD|OLDPWD|TMPDIR|VIRTUAL_ENV|XDG_CACHE_HOME|PATCHLAB_CACHE"
)
_LOGIN = r"[^\s/:\[]*:(?!\d+/)\S*@|[^\s/]*@"  # A password may hold a slash.
_URL = re.compile(rf"\b([a-z][\w+.-]{{0,30}}://)({_LOGIN})?([^\s?#'\"]*)([?#][^\s'\"]*)?", re.IGNORECASE)
_ADDRESS = re.compile(
    rf"{_URL.pattern}|(?<![\w.-])(\d{{1,3}}\.){{3}}\d{{1,3}}(?![\w-]|\.\d)"
    r"|(?<![\w:])(([\da-f]{1,4}:){5,7}|([\da-f]{1,4}:){1,6}:([\da-f]{1,4}:){0,5})[\da-f]{1,4}\b"  # IPv6, MAC.
    r"|(?<=host=')[^']+",
    re.IGNORECASE,
)
# Anything shorter is also part of harmless words, and so is hidden only where it stands alone.
_DISTINCT = 6


def host_record(variables: Mapping[str, Any], disks: Container[str]) -> dict[str, Any]:
    """From patchlab's own variables of a host, and the names of the disks that the study is about."""
    record = {name: variables[name] for name in _OF_A_HOST if name in variables}
    if named := {name: disk for name, disk in variables.get("disks", {}).items() if name in disks}:
        record["disks"] = named
    if variables.get("peer"):
        record["peer"] = {"host": variables["peer"]["host"]}
    return record | ({"meter": {"kind": variables["meter"]["kind"]}} if variables.get("meter") else {})


def patch_record(entry: Any) -> Any:
    """Catalogue entries as plain data, with no login or query in any `url`, which may be a bare path."""
    if isinstance(entry, list):
        return [*map(patch_record, entry)]
    if not isinstance(entry, dict):
        return entry
    return {
        key: without_login(item).partition("?")[0]
        if key == "url" and isinstance(item, str)
        else patch_record(item)
        for key, item in entry.items()
    }


def without_login(text: str) -> str:
    """Each URL in it without its user, password and query, any of which may be a secret."""
    return _URL.sub(r"\1\3", text)


def without_misread(text: str) -> str:
    """YAML takes an unquoted password that starts with *, & or ! for an alias, an anchor or a tag."""
    return re.sub(r"(alias|anchor|tag|handle) ['!]\S+", r"\1 ***", text)


def for_operator(text: str, variables: Mapping[str, Any]) -> str:
    """With `<NAME>` in place of the value of each variable, the host's or the environment's."""
    words = list(_words(variables))
    places = {word for name, word in words if _PLACES.fullmatch(name)}
    return _named(without_login(text), {word: name for name, word in words if word not in places})


def for_archive(text: str, variables: Mapping[str, Any], *folders: Path) -> str:
    """Also without addresses, accounts and the controller's folders."""
    own = [paths.BUNDLE, paths.cache_folder(), *map(Path, (".", sys.prefix, gettempdir())), Path.home()]
    hidden = {str(folder.absolute()): "controller" for folder in (*own, *folders)}
    hidden.pop("/", None)
    hidden |= {word: name for name, word in _words(variables)}
    return _ADDRESS.sub("<address>", _named(_URL.sub("<address>", text), hidden))


def _words(variables: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A message may quote only part of a value, such as the password in a command or the host in a URL."""
    given = [(name, text) for name, value in variables.items() for text in _texts(value)]
    inherited = [(name, text) for name, text in os.environ.items() if len(text) >= _DISTINCT]
    for name, text in (*inherited, *given):
        if not _PUBLISHED.fullmatch(name):
            parts = re.split(r"[\s=@:/?&,'\"]" if "://" in text else r"[\s=@,'\"]", text)
            parts += [each for part in parts for each in _between_colons(part)]
            for part in (text, *(part for part in parts if len(part) >= _DISTINCT)):
                yield from ((name, spelling) for spelling in _spellings(part))


def _between_colons(text: str) -> Iterator[str]:
    """A colon parts a user from a password, and also the folders of a list, which are no secret."""
    for before, each in pairwise(["", *text.split(":")]):
        if not (each.startswith("/") and before[:1] in ("", "/", "~", ".")):
            yield each


def _spellings(word: str) -> set[str]:
    """As it is, and as Python, JSON, a shell and a URL quote it."""
    quoted = repr(word)[1:-1], repr(f'"{word}')[2:-1], json.dumps(word)[1:-1], word.replace("'", "'\"'\"'")
    return {word, *quoted, quote(os.fsencode(word)), quote_plus(os.fsencode(word)), unquote(word)}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item) if key != "kind" else ()  # A meter's is published.
    elif (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 1000):
        yield str(value).strip()


def _named(text: str, names: Mapping[str, str]) -> str:
    words = sorted((word for word in names if word in text), key=len, reverse=True)
    alone = r"(?<![^\W_]){}(?![^\W_])"
    pattern = "|".join(re.escape(w) if len(w) >= _DISTINCT else alone.format(re.escape(w)) for w in words)
    return without_misread(re.sub(pattern, lambda found: f"<{names[found[0]]}>", text) if words else text)
