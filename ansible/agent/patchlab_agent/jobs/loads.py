"""Where a server's load comes from: the host's peer, or else the host itself."""

from __future__ import annotations

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from ..protocol.batch import PeerOrder
from ..system import HostError, Json, read
from .processes import Processes, Runner

LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 30


def environment(address: str, port: int, client: str) -> dict[str, str]:
    return {"PATCHLAB_ADDRESS": address, "PATCHLAB_PORT": str(port), "PATCHLAB_CLIENT": client}


@contextmanager
def load_for(processes: Processes, peer: PeerOrder | None, key: str, outcome: Json) -> Iterator[Runner]:
    """It also tells the job where to listen: on the one address that its load will come to."""
    if not peer:
        processes.environment |= environment(LOOPBACK, _free(LOOPBACK, 0), LOOPBACK)
        yield processes
        return
    with socket.socket() as line:
        try:
            line.settimeout(_CONNECT_SECONDS)
            line.connect((peer["address"], peer["port"]))
        except OSError as error:
            raise HostError(f"the peer does not answer on port {peer['port']}: {error}") from None
        own, other = line.getsockname()[0], line.getpeername()[0]
        processes.environment |= environment(own, _free(own, peer["port"] + 1), other)
        try:
            yield _Peer(line, {"token": peer["token"], "job": key}, processes, outcome)
        except HostError as error:
            raise HostError(_unnamed(str(error), own, other)) from None
        finally:
            for file in (*processes.raw.glob("*.out"), *processes.raw.glob("*.err")):
                file.write_text(_unnamed(read(file) or "", own, other) + "\n", encoding="utf-8")


def _free(address: str, port: int) -> int:
    """Were it taken, the load would go to a server of the host's own."""
    try:
        with socket.create_server((address, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        raise HostError(f"port {port} is in use on the host. Give patchlab_peer another `port`") from None


def _unnamed(text: str, own: str, other: str) -> str:
    """An archive holds no address. The longer goes first, since the other may be the start of it."""
    for address, name in sorted([(own, "host"), (other, "peer")], key=lambda pair: -len(pair[0])):
        text = text.replace(address, name)
    return text


class _Peer:
    def __init__(self, line: socket.socket, request: Json, processes: Processes, outcome: Json) -> None:
        self.line, self.request, self.processes, self.outcome = line, request, processes, outcome

    def run(self, argv: list[str], name: str, title: str) -> float:
        """The peer has the job from the controller, and is told only which step to take."""
        try:
            self.line.settimeout(self.processes.seconds_left + _CONNECT_SECONDS)
            self.line.sendall(json.dumps(self.request | {"step": name}).encode() + b"\n")
            with self.line.makefile("rb") as stream:
                answer = json.loads(stream.readline())
        except (OSError, ValueError):
            raise HostError(f"the peer was lost during {title}") from None
        for suffix in (".out", ".err"):
            if text := answer.get(suffix):
                (self.processes.raw / f"{name}{suffix}").write_text(text, encoding="utf-8")
        if "failure" in answer:
            raise HostError(f"on the peer, {answer['failure']}")
        self.outcome["peer"] = answer["cpu"]
        return float(answer["seconds"])
