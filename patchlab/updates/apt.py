"""apt in a scratch root. It reads none of this machine's sources, hooks or state, and needs no privilege."""

import re
import subprocess
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

from debian.deb822 import Deb822, Packages
from debian.debian_support import Version

from patchlab import needs
from patchlab.errors import LabError
from patchlab.processes import tool_environment
from patchlab.updates.settings import Repository
from patchlab_analysis.errors import InputError

Versions = Mapping[str, Version]

# apt reads this file first, and then looks for all its others under `Dir`.
_CONFIG = """
Dir "{root}";
Dir::State::status "{root}/status";
APT::Sources::With {{ "{root}/Packages"; }};
APT::Architecture "{architecture}";
APT::Architectures {{ "{architecture}"; }};
APT::Install-Recommends "false";
APT::Get::Always-Include-Phased-Updates "true";  // The lab tries one before any host gets it.
APT::Update::Error-Mode "any";  // Or a mirror that is down is only a warning.
APT::Cmd::Pattern-Only "true";  // Or g++ is a regular expression.
Acquire::Languages "none";
"""


class AptError(LabError):
    """What apt said when it refused."""


class Apt:
    def __init__(self, root: Path, repositories: list[Repository], preferences: Path | None) -> None:
        needs.require({"apt-get": "apt"})
        self._root, self._architecture = root, repositories[0].architecture
        for folder in ("etc/apt/sources.list.d", "var/lib/apt/lists", "var/cache/apt/archives/partial"):
            (root / folder).mkdir(parents=True)
        (root / "apt.conf").write_text(_CONFIG.format(root=root, architecture=self._architecture))
        (root / "etc/apt/preferences").write_bytes(_read(preferences, "preferences") if preferences else b"")
        (root / "etc/apt/sources.list").write_text("".join(map(self._source, repositories)))
        self._describe({}, {}, [])
        try:
            self._run("apt-get", "update")
        except AptError as error:
            advice = "\nIf the repository has a key of its own, name that file as its `keyring`."
            raise LabError(f"{error}{advice if 'NO_PUBKEY' in str(error) else ''}") from None
        self.dates = {each.name: self._checked_date(each, line) for line, each in enumerate(repositories, 1)}

    def assume(self, installed: Versions, known: Versions) -> None:
        """The hosts have `installed`, and can get `known` even if no repository offers it any more."""
        self._describe(installed, known, [])
        self._describe(installed, known, self._show({*installed, *known}, "--all-versions"))

    def candidates(self, names: Collection[str]) -> dict[str, Packages]:
        """The version of each that apt prefers, where it comes from a repository."""
        return {offer["Package"]: offer for offer in self._show(names, "--no-all-versions")}

    def newest(self, names: Collection[str]) -> dict[str, str]:
        """The version of each that is the newest in any repository, whatever the pins."""
        return {each["Package"]: each["Version"] for each in reversed(self._show(names, "--all-versions"))}

    def names(self) -> list[str]:
        return self._run("apt-cache", "pkgnames").split()

    def releases(self, names: list[str], following: str | None) -> dict[str, dict[str, Packages]]:
        """By version, these packages and all that they need with `following` in its name."""
        found: dict[str, dict[str, Packages]] = {}
        asked: set[str] = set()
        while wanted := set(names) - asked:
            asked |= wanted
            for offer in self._show(wanted, "--all-versions"):
                found.setdefault(offer["Version"], {})[offer["Package"]] = offer
                needed = (choices[0]["name"] for choices in offer.relations["depends"] or [])
                names = [*names, *(name for name in needed if following and following in name)]
        return found

    def installing(self, wanted: Versions) -> set[str]:
        """All that apt would install for these. Raises AptError if it cannot, or would remove a package."""
        said = self._run("apt-get", "--simulate", "install", *_pinned(wanted))
        if removed := re.findall(r"^Remv (\S+)", said, re.MULTILINE):
            raise AptError(f"it cannot be installed beside {', '.join(removed)}")
        return set(re.findall(r"^Inst (\S+)", said, re.MULTILINE))

    def download(self, names: Collection[str], database: str) -> list[Path]:
        """What a host with that dpkg database needs for these, checked against the signed index."""
        (self._root / "status").write_text(database + "\n", encoding="utf-8")
        self._run("apt-get", "install", "--download-only", "--yes", "--no-remove", "--", *names)
        return sorted(self._root.glob("var/cache/apt/archives/*.deb"))

    def urls(self, wanted: Versions) -> dict[str, str]:
        said = self._run("apt-get", "download", "--print-uris", *_pinned(wanted)) if wanted else ""
        found = re.findall(r"^'(\S+)' ([^_]+)_", said, re.MULTILINE)
        return {name: re.sub(r"^file:/+", "file:///", url) for url, name in found}

    def _source(self, repository: Repository) -> str:
        trust = "trusted=yes"
        if repository.check_signature:
            # apt tells an armoured key from a binary one by the file's name.
            keys = _read(repository.keyring, "keyring")
            copy = self._root / f"{hash(repository.keyring):x}.{'asc' if b'BEGIN PGP' in keys else 'gpg'}"
            copy.write_bytes(keys)
            trust = f"signed-by={copy}"
        return f"deb [{trust}] {repository.url} {' '.join([repository.suite, *repository.parts])}\n"

    def _checked_date(self, repository: Repository, line: int) -> datetime:
        """The signed Release file's. apt only warns if that is of another suite, or lacks a list."""
        entry = f"Sourcesentry: {self._root}/etc/apt/sources.list:{line}"
        target = Deb822(self._run("apt-get", "indextargets", "--no-release-info", entry))
        start = target["Filename"].removesuffix(target["MetaKey"].replace("/", "_"))
        file = Path(f"{start}InRelease")
        release = Deb822((file if file.exists() else Path(f"{start}Release")).read_bytes())
        for name in (f"{part}/binary-{self._architecture}/Packages" for part in repository.parts):
            if f" {name}" not in str(release):
                raise LabError(f"{repository.name} has no {name}. Check `components` and `architecture`.")
        names = [release[key] for key in ("Suite", "Codename") if key in release]
        if repository.parts and names and not {repository.suite, repository.suite.split("/")[0]} & {*names}:
            raise LabError(f"{repository.name}: the index there is of {', '.join(names)}. Check `suite`.")
        return datetime.fromtimestamp(
            mktime_tz(date) if (date := parsedate_tz(release.get("Date"))) else 0, UTC
        )

    def _describe(self, installed: Versions, known: Versions, offers: list[Packages]) -> None:
        """Only names and versions are known of the hosts' packages, so what they provide is looked up."""
        exact = {(offer["Package"], Version(offer["Version"])): offer for offer in offers}
        oldest = {offer["Package"]: offer for offer in offers}  # apt shows the newest first.

        def entry(name: str, version: Version) -> str:
            offer = exact.get((name, version)) or oldest.get(name) or Packages()
            text = f"Package: {name}\nVersion: {version}\nArchitecture: {self._architecture}\n"
            text += "".join(f"{key}: {offer[key]}\n" for key in ("Provides", "Multi-Arch") if key in offer)
            # A version that the index has forgotten most likely provides the same, but in older versions.
            return text if (name, version) in exact else re.sub(r"\(.*?\)", "", text)

        for file, versions, last in (
            ("status", installed, "Status: install ok installed"),
            ("Packages", known, "Filename: known\nSize: 1"),
        ):
            (self._root / file).write_text("".join(f"{entry(*each)}{last}\n\n" for each in versions.items()))

    def _show(self, names: Collection[str], option: str) -> list[Packages]:
        listed = names and set(self.names()).intersection(names)
        said = self._run("apt-cache", "show", option, *sorted(listed)) if listed else ""
        entries = Packages.iter_paragraphs(said, use_apt_pkg=False)
        return [entry for entry in entries if entry.get("Filename", "known") != "known"]

    def _run(self, *argv: str) -> str:
        environment = tool_environment() | {"APT_CONFIG": str(self._root / "apt.conf"), "LANGUAGE": ""}
        done = subprocess.run(argv, cwd=self._root, env=environment, capture_output=True, errors="replace")
        if done.returncode:
            unmet = done.stdout.partition("unmet dependencies:\n")[2]
            causes = re.findall(r"^(?:E: |W: (?=GPG))(?!Some index)(.*)", done.stderr, re.MULTILINE)
            raise AptError(" ".join(unmet.split()) or "\n".join(causes) or done.stderr)
        return done.stdout


def _pinned(wanted: Versions) -> list[str]:
    return [f"{name}={version}" for name, version in wanted.items()]


def _read(file: Path, key: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Check `{key}` in the settings.") from None
