"""Commands that need no host, with their files in the page cache."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import PATCHLAB, Cost, Row, median_of_five, timed
from tests.evidence import builder, fio_output
from tests.lab.plans import write_study

CELLS, ROUNDS, ARMS = 50, 20, 2
# No two of its 10,000 cells have the same job.
SWEEP = {
    "pattern": ["random", "sequential"],
    "block_size": [f"{4 * 2**power}k" for power in range(10)],
    "read": [f"{share}%" for share in range(10, 101, 10)],
    "queue_depth": list(range(1, 11)),
    "threads": [1, 2, 4, 8, 16],
}


def rows(scratch: Path) -> Iterator[Row]:
    output = scratch / "output"
    yield median_of_five(*PATCHLAB, "--help", output=output).row("`--help`", 0.3)

    study = write_study(scratch, devices={"nvme": {}}, workloads={"sweep": SWEEP})
    cost = median_of_five(*PATCHLAB, "plan", study, "--json", output=output)
    yield cost.row(f"`plan --json`, {len(json.loads(output.read_bytes())['cells']):,} cells", 5)

    (file := scratch / "one.json").write_text(fio_output.document(fio_output.job(10_000)))
    yield median_of_five(*PATCHLAB, "read", file, output=output).row("`read`, one file", 0.5)

    for hosts in (5, 50):
        results = hosts * CELLS * ROUNDS * ARMS
        yield _gate(scratch, hosts).row(f"`gate`, {results:,} results", results / 500, results / 20)


def _gate(scratch: Path, hosts: int) -> Cost:
    """It checks the seal, derives every figure, checks the proofs and gives the verdicts."""
    archive, output = scratch / f"hosts-{hosts}", scratch / "gate.json"
    cells = [
        builder.cell(f"drive{i // 5}/qd{2 ** (i % 5)}/fio", queue_depth=2 ** (i % 5)) for i in range(CELLS)
    ]
    builder.build(archive, ROUNDS, effect=-0.1, cells=cells, hosts=[f"host-{i}" for i in range(hosts)])
    cost = timed(*PATCHLAB, "gate", archive, "--json", output=output, status=3)
    [study] = json.loads(output.read_bytes())["studies"]
    found = [(each["verdict"], each["rounds"]) for each in study["comparisons"]]
    if found != [("regressed", ROUNDS)] * CELLS * hosts:
        sys.exit("The analysis did not find the planted regression in every cell.")
    return cost
