"""Whether an archive's records agree with each other. This needs no planner, and reads no raw output."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from patchlab_analysis import direction, stats
from patchlab_analysis.archive import bag
from patchlab_analysis.archive.results import Key, Values
from patchlab_analysis.archive.study_text import figure_rule, read_study
from patchlab_analysis.dataset import DEFAULT_MARGIN, DEFAULT_TOLERANCE
from patchlab_analysis.disk import atomic_write, sha256_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import contrasted
from patchlab_analysis.records.folder import Archive, read_record
from patchlab_analysis.records.run import RunRecord

AT_START = "start-sha256.txt"


class _PlanFile(BaseModel):
    record: RunRecord


def record_start(data: Path, private: str) -> None:
    """List the study with the plan that was made of it, so that their agreement shows without a planner."""
    files = sorted(file for file in data.rglob("*") if file.is_file() and file.name != private)
    lines = (f"{sha256_of(file)}  data/{file.relative_to(data).as_posix()}\n" for file in files)
    with atomic_write(data / AT_START) as partial:
        partial.write_text("".join(lines), encoding="utf-8")


def was_planned(archive: Archive) -> bool:
    """Any run leaves all three. Figures that another tool stored this way have no study to contradict."""
    return any(
        [archive.run().versions, *((archive.data / name).exists() for name in ("plan.json", "inputs"))]
    )


def contradictions(archive: Archive) -> Iterator[str]:
    run = archive.run()
    planned = read_record(_PlanFile, archive.data / "plan.json").record
    stated, wanted = (dict(leaves(record.model_dump(mode="json"))) for record in (run, planned))
    for key in stated | wanted:
        if stated.get(key) != wanted.get(key):
            yield f"run.json: {difference(key, stated, wanted)} by plan.json"
    try:
        wanted = dict(_deciding(read_study(archive), run))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{archive.data / 'inputs' / 'study.yml'}: it is not this run's study") from error
    for key, value in wanted.items():
        close = isinstance(value, float) and math.isclose(value, stated[key])
        if value != stated.get(key) and not close:
            yield f"run.json: {difference(key, stated, wanted)} by the study"
    yield from _since_start(archive, run)


def _since_start(archive: Archive, run: RunRecord) -> Iterator[str]:
    if not (archive.data / AT_START).is_file():
        if "planner" in run.versions:  # 97f959b recorded neither.
            yield f"data/{AT_START} is missing"
    elif archive.sealed:
        sealed = bag.listed_in(archive.root / bag.MANIFEST)
        required = dict.fromkeys(("data/plan.json", "data/inputs/study.yml"), "")
        for name, sha256 in (required | bag.listed_in(archive.data / AT_START)).items():
            if sealed.get(name) != sha256:
                yield f"{name} is not what the run was started with"


def _deciding(study: dict[str, Any], run: RunRecord) -> Iterator[tuple[Key, Any]]:
    """What a study of format 1 says, whoever plans it, of how its figures are to be judged."""
    for name, default in (("margin", DEFAULT_MARGIN), ("tolerance", DEFAULT_TOLERANCE)):
        yield (name,), float(study[name].strip().rstrip("%")) / 100 if name in study else default
    if len(run.looks) != 1:  # `--rounds` overrules the study.
        rounds = study.get("rounds", {"min": 4, "max": 24})
        first, most = (
            int(float(rounds[end] if isinstance(rounds, dict) else rounds)) for end in ("min", "max")
        )
        yield ("looks",), stats.method(run.method).plan_looks(first, most, run.margin)
    yield ("stop",), study.get("stop", "verdict").strip().lower()
    yield ("baseline",), study["baseline"].strip()
    if not run.null:
        yield ("arms",), list(study["arms"])
        for name, arm in study["arms"].items():
            one_way = (arm or {}).get("one_way", False)
            yield ("arms", name, "one_way"), TypeAdapter(bool).validate_python(one_way)
    for cell in run.cells:  # Only a command's direction is the study's to say. Readers know the others.
        if (rule := figure_rule(study, cell)) is None:
            continue
        if stated := rule.get("better"):
            better = stated.strip().lower()
        elif not (rule.get("regex") or rule.get("xml") or rule.get("json") or rule.get("reader")):
            better = "lower"
        elif (cell.assumed is None or cell.better == "higher") and not rule.get("reader"):
            better = "higher"  # If its release overlooked a time, `wrong_way` says so.
        else:
            names = (cell.metric,) if rule.get("reader") else (cell.metric, cell.workload)
            better, reason = direction.assume(rule.get("unit") or "", *names)
            better = cell.better if reason.endswith(direction.PLAINLY) else better  # As above.
        yield ("cells", cell.id, "better"), better


def leaves(node: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """A list of records gives their names, in order, and then each record by its name."""
    if isinstance(node, list) and node and isinstance(node[0], dict):
        names = [str(item.get("name") or item.get("id") or item.get("cell")) for item in node]
        yield key, names
        node = dict(zip(names, node, strict=True))
    if isinstance(node, dict):
        for name, item in node.items():
            yield from leaves(item, (*key, name))
    else:
        yield key, node


def difference(key: Key, stated: Values, wanted: Values) -> str:
    where = ", ".join(key[1:] if key[0] == "record" else key)
    return "{} is {}, but {}".format(where, *contrasted(stated.get(key), wanted.get(key)))
