"""One side of a comparison: a file, a folder of files, or an archive's baseline arm."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from patchlab_analysis import readers
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.readers.text import SIZE_LIMIT
from patchlab_analysis.results import Result, same_run

_ERROR_LOG = re.compile(r"stderr|\.err$|^err(?:ors?)?\.")

FEWEST_TELLING_VALUES = 3  # Fewer can tie by chance, as on a throttled drive.


@dataclass
class Side:
    path: Path
    runs: list[Result] = field(default_factory=list)
    states: list[Result] = field(default_factory=list)  # Settings without figures, such as mitigations.
    failures: list[Result] = field(default_factory=list)  # Tests without figures, among others that ran.
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    host: str = ""  # Files do not say where they were made.
    labels: tuple[str, ...] = ()
    unfinished: bool = False
    seen: dict[Hashable, str] = field(default_factory=dict)  # Where each distinct run was first found.

    def add(self, results: list[Result]) -> None:
        """Take in one file's results. A run that is here already is a copy, and no repeat."""
        whole = tuple(map(_fingerprint, results))
        fresh = {}
        for result, own in zip(results, whole, strict=True):
            key = own if is_telling(result) else (own, whole)
            if result.failure:
                self.failures.append(result)
            elif result.primary is None:
                self.states.append(result)
            elif key in self.seen:
                self.notes.append(
                    f"{result.source} holds a copy of a run in {self.seen[key]}: it counts once."
                )
            else:
                self.runs.append(result)
                fresh[key] = result.source
        self.seen |= fresh

    def drop_twins(self) -> None:
        """A run that was saved in several formats counts once, in the format that states the most."""
        kept: dict[str, list[Result]] = defaultdict(list)
        twins: set[int] = set()
        taken: set[tuple[int, str]] = set()  # A run has at most one twin in each other format.
        for run in sorted(self.runs, key=lambda run: -len(run.parameters)):
            others = (other for name, runs in kept.items() if name != run.format for other in runs)
            free = (other for other in others if (id(other), run.format) not in taken)
            if twin := next((other for other in free if same_run(run, other)), None):
                taken.add((id(twin), run.format))
                twins.add(id(run))
                self.notes.append(
                    f"{run.source} holds a run of {twin.source} in another format: it counts once."
                )
            else:
                kept[run.format].append(run)
        self.runs = [run for run in self.runs if id(run) not in twins]


def is_telling(result: Result) -> bool:
    return len({figure.value for figure in result.figures.values()} - {0}) >= FEWEST_TELLING_VALUES


def _fingerprint(result: Result) -> Hashable:
    return result.tool, result.name, frozenset(result.parameters.items()), frozenset(result.figures.items())


def is_archive(path: Path) -> bool:
    """Also a damaged one, which must not pass for a folder of files."""
    return any((path / part).exists() for part in ("bagit.txt", "data/boots", "data/run.json"))


def read_side(path: Path) -> Side:
    if is_archive(path):
        from patchlab_analysis.comparing.baseline import baseline_side

        return baseline_side(path)
    return _folder(path) if path.is_dir() else _file(path)


def _file(path: Path) -> Side:
    side = Side(path)
    try:
        side.add(readers.read(path, failures=True))
    except readers.ForeignFileError:
        if readers.is_table(path):
            raise InputError(f"{path}: a table holds both sides: compare TABLE --baseline ARM") from None
        raise
    return side


def _folder(path: Path) -> Side:
    side, skipped = Side(path), []
    for file in _files(path):
        if _ERROR_LOG.search(file.name) and file.exists() and not file.stat().st_size:
            continue  # Any other empty file may be that of a run that crashed.
        if file.exists() and file.stat().st_size > SIZE_LIMIT:  # Mostly the data file that fio leaves behind.
            side.notes.append(f"Skipped {file}: it is larger than the limit of {SIZE_LIMIT >> 20} MiB.")
            continue
        try:
            side.add(readers.read(file, failures=True))
        except readers.ForeignFileError:
            skipped.append(str(file.relative_to(path)))
    side.drop_twins()
    if not side.runs and not side.states:
        held = f", only {name_some(skipped)}" if skipped else ""
        raise InputError(f"{path}: the folder holds no output of a known tool{held}")
    if skipped:
        side.notes.append(f"Skipped in {path}, as the output of no known tool: {name_some(skipped)}.")
    return side


def _files(folder: Path) -> Iterator[Path]:
    """All but hidden files, in subfolders too. Links to folders are not followed, since they can loop."""
    if is_archive(folder):
        raise InputError(
            f"{folder}: this archive's arms would be mixed up as repeats. Give it as a side itself."
        )
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in entries:
        if not entry.is_dir():
            if entry.is_file() or not entry.exists():  # Not a pipe, which could block; but a broken link.
                yield entry
        elif not entry.is_symlink():
            yield from _files(entry)
