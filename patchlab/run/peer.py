"""A host's peer, which generates its load. It is proven around each boot, and never rebooted."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from patchlab.errors import LabError
from patchlab.playbooks import Failure, play
from patchlab.run.attempt import read_proof
from patchlab.run.variables import Variables
from patchlab_analysis.archive.proofs import BOOT_ID
from patchlab_analysis.records.run import Facts

_TURNS: dict[str, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class PeerRunner:
    name: str
    inventory: Path
    folder: Path  # For its two proofs.
    variables: Variables
    log: Callable[[str], None]

    @property
    def turn(self) -> threading.Lock:
        """Hosts that share a peer hold this for a whole boot."""
        return _TURNS[self.name]

    def serve(self, batch_file: str, stop: threading.Event) -> None:
        self.folder.mkdir(exist_ok=True)
        if failure := self._play("serving", stop, measure_batch_file=batch_file):
            raise LabError(f"its peer {self.name}: {failure.message}")

    def rest(self) -> Failure | None:
        return self._play("idle", None)

    def release(self) -> Failure | None:
        """It raises nothing, since the host must be released too."""
        try:
            with self.turn:
                return self._play("released", None)
        except (LabError, OSError) as error:
            return Failure(str(error))

    def proof(self, moment: Literal["before", "after"]) -> Facts:
        """As facts of the host. They must match between arms, and so must the peer's boot."""
        return {
            f"peer.{name}": own
            for name, own in read_proof(self.folder, moment).items()
            if name == BOOT_ID or not name.startswith("boot.")
        }

    def _play(self, state: str, stop: threading.Event | None, **more: str) -> Failure | None:
        given = {"peer_name": self.name, "peer_state": state, "proof_folder": self.folder.absolute(), **more}
        self.log(f"playbook peer.yml, on {self.name}")
        return play("peer.yml", self.inventory, self.name, self.variables | given, stop, log=self.log)
