"""Has fio do the steps that write, as the controller rendered them."""

from __future__ import annotations

import errno
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..protocol.batch import Fill
from ..system import HostError, Json, run

MIB = 2**20


def write(fill: Fill, path: Path, size: int) -> Json:
    if path.is_file():
        os.truncate(path, size)  # fio would replace a file that is too short.
    block, body = fill["block_size"], size - size % fill["block_size"]
    if fill["steady"]:
        return _settle(fill, path, f"--bs={block}", f"--size={body}")
    # fio writes whole blocks only, so what is left becomes one short block.
    written = sum(
        _fio(path, *fill["rounds"][0], f"--bs={min(block, n)}", f"--offset={at}", f"--size={n}")["io_bytes"]
        for at, n in ((0, body), (body, size - body))
        if n
    )
    if written < size:
        raise HostError(f"the fill of {path} ended after {written} of {size} bytes")
    return {"bytes": written}


def filler_beside(path: Path) -> tuple[Path, int]:
    """A file, and the size at which it fills the file system but for room for workloads that make files."""
    free = shutil.disk_usage(path.parent).free
    filler = path.with_name("filler")
    filler.touch()
    return filler, max(free - min(max(free // 50, 32 * MIB), 1024 * MIB), 0) // MIB * MIB


def is_steady(rates: Sequence[float], rows: list[list[int]]) -> bool:
    if len(rates) < len(rows[0]) or not rates[-1]:
        return False
    return all(sum(weight * rate for weight, rate in zip(row, rates[-len(row) :])) <= 0 for row in rows)


def _settle(fill: Fill, path: Path, *sizes: str) -> Json:
    rates, written = [], 0
    for options in fill["rounds"]:
        figures = _fio(path, *options, *sizes)
        rates.append(figures["iops"])
        written += figures["io_bytes"]
        if is_steady(rates, fill["steady"]):
            break
    return {"bytes": written, "reached": is_steady(rates, fill["steady"]), "iops": rates}


def _fio(path: Path, *options: str) -> Json:
    """Its figures for the writes."""
    flags = os.O_WRONLY | os.O_EXCL  # O_EXCL claims a disk, and leaves a file alone.
    try:
        descriptor, direct = os.open(path, flags | os.O_DIRECT), True
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        descriptor, direct = os.open(path, flags), False
    try:
        # fio would take a path apart at colons.
        output = run(
            "fio", *options, f"--direct={direct:d}", f"--filename=/proc/{os.getpid()}/fd/{descriptor}"
        )
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    finally:
        os.close(descriptor)
    figures: Json = json.loads(output[output.index("{") :])["jobs"][0]["write"]
    return figures
