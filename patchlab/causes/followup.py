"""A further run of an archive's study, with other arms and only some of its hosts and cells."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from rich.console import Console

from patchlab.audit.archived import Archived
from patchlab.config.yaml_file import read_yaml
from patchlab.errors import LabError
from patchlab.patches.model import Patch
from patchlab.run import session, start
from patchlab.updates import study
from patchlab.updates.trials import recorded
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import Explained

Plain = dict[str, Any]  # A study or an arm, as it is typed.


def plain_arm(archived: Archived, name: str) -> Plain:
    arm = read_yaml(archived.file).plain()["arms"][name] or {}
    return {key: value for key, value in arm.items() if key not in ("description", "factors")}


@dataclass(frozen=True)
class FollowUp:
    archived: Archived
    places: Collection[tuple[str, str]]  # Hosts and cells.
    inventory: str
    log: Console

    def measure(
        self, archive: Archive, changes: Plain, catalogue: dict[str, Patch], explains: Explained | None = None
    ) -> None:
        """Begin it or go on with it, and seal it. `changes` replace keys of the study."""
        if archive.sealed:
            return
        plain = read_yaml(self.archived.file).plain()
        file = self.archived.file.with_name(f"{archive.root.name}-study.yml")
        study.write(file, {key: own for key, own in plain.items() if key not in ("claims", "seed")} | changes)
        if archive.run_file.exists():
            opened = start.resumed(archive.root, str(file), self.inventory, finish=False)
        else:
            opened = start.new(
                str(file),
                self.inventory,
                archive.root,
                ",".join(dict.fromkeys(host for host, _ in self.places)),
                seed=None,
                null=False,
                rounds=None,
                catalogue=self.archived.catalogue | catalogue,
                templates=self.archived.templates,
                cells={cell for _, cell in self.places},
                explains=explains,
                archived=True,
            )
        with opened as run, recorded(archive):
            try:
                session.measure(run, None, self.log)
            except LabError as error:
                cause = str(error).partition("\nTo go on:")[0]
                raise LabError(f"{cause}\nTo go on, give the same command again.") from None
            session.conclude(archive)
