"""`patch-tuesday.yml`: where a lab's updates come from, and which study judges them."""

import fnmatch
import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, model_validator

from patchlab.config.mistakes import explain
from patchlab.config.typed import Names
from patchlab.config.values import Name, Strict, Switch
from patchlab.config.yaml_file import read_yaml
from patchlab.platforms import DEBIAN, REDHAT, WINDOWS, Family
from patchlab.workloads.kind import Many
from patchlab_analysis.errors import InputError

FILE = Path("patch-tuesday.yml")
EXAMPLE = Path(__file__).with_name("example.yml")


def _address(url: str) -> str:
    parts = urlsplit(url.strip())
    if "@" in parts.netloc or parts.query:
        raise ValueError(
            "a query, user or password here would reach every archive: use a mirror that needs none"
        )
    if parts.scheme not in ("http", "https", "file"):
        raise ValueError("this is not an address such as https://mirror.example/debian")
    return quote(parts.geturl().rstrip("/"), safe="%/:[]+~@=,")


def _word(text: str) -> str:
    if not re.fullmatch(r"[\w.+~:/-]+", text.strip()):
        raise ValueError(f"{text!r} is not one word such as bookworm, main or amd64")
    return text.strip()


def _words(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


def _build(text: object) -> tuple[int, int]:
    if match := re.fullmatch(r"(?:10\.0\.)?(\d{5})\.(\d{1,6})", str(text).strip()):
        return int(match[1]), int(match[2])
    raise ValueError(f"{text!r} is not a build and revision such as 14393.693")


Address = Annotated[str, AfterValidator(_address)]
Word = Annotated[Name, AfterValidator(_word)]
Place = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]  # noqa: PTH111 (it never raises)


class NullIsAbsent(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return (
            {key: own for key, own in value.items() if own is not None} if isinstance(value, dict) else value
        )


class SettingsSection(Strict, NullIsAbsent):
    """A key that is left blank keeps its default."""


class Repository(SettingsSection):
    url: Address
    suite: Word
    components: Annotated[list[Word], BeforeValidator(_words), Field(min_length=1)] = ["main"]
    architecture: Word = "amd64"
    keyring: Place = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
    check_signature: Switch = True

    @property
    def name(self) -> str:
        return f"{self.url} {self.suite}"

    @property
    def parts(self) -> list[str]:
        """Its components. A flat repository has none."""
        return [] if self.suite.endswith("/") else self.components


class RpmRepository(SettingsSection):
    url: Address
    architecture: Word = "x86_64"
    keyring: Place | None = None
    check_signature: Switch = True

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if self.check_signature and not self.keyring:
            raise ValueError("its index cannot be checked: give the key that signs it as `keyring`")
        return self


class Windows(SettingsSection):
    feed: Address
    product: Name
    build: Annotated[tuple[int, int], BeforeValidator(_build)]
    drop_folder: Place = Path("drop")
    fetch: Annotated[list[str], BeforeValidator(_words), Field(min_length=1)] | None = None
    requires: Names = []


class Settings(SettingsSection):
    study: str = "nightly"
    inventory: str = "virtual"
    debian: Many[Repository] | None = None
    redhat: Many[RpmRepository] | None = None
    preferences: Place | None = None
    windows: Windows | None = None
    withhold: Names = []

    @model_validator(mode="after")
    def _has_one_system(self) -> Self:
        systems = [f"`{key}`" for key in ("debian", "redhat", "windows") if getattr(self, key)]
        if len(systems) > 1:
            raise ValueError(f"a lab folder follows one system: give {' and '.join(systems)} a folder each")
        if not systems:
            raise ValueError("there is no source of updates: add `debian` or `windows`, or `redhat`")
        if len({repository.architecture for repository in self.debian or []}) > 1:
            raise ValueError("the repositories differ in `architecture`: give each a lab folder")
        return self

    @property
    def platform(self) -> Family:
        return WINDOWS if self.windows else REDHAT if self.redhat else DEBIAN

    def withholds(self, name: str) -> bool:
        return any(fnmatch.fnmatchcase(name.lower(), pattern.lower()) for pattern in self.withhold)


def load() -> Settings:
    if not FILE.exists():
        advice = "Go to the lab folder, or write one with `patchlab discover --init`."
        raise InputError(f"There is no {FILE} in this folder. {advice}")
    source = read_yaml(FILE)
    try:
        return Settings.model_validate(source.plain() or {})
    except ValidationError as error:
        raise explain(error, source, Settings.model_json_schema()) from None
