"""What a run derives from its raw output and seals: results, pages and labels. `verify` derives them anew."""

import hashlib
import json
import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from patchlab_analysis import report
from patchlab_analysis.archive import bag, results
from patchlab_analysis.archive.corrections import CORRECTIONS
from patchlab_analysis.archive.evidence import Evidence
from patchlab_analysis.audit.findings import Finding, Level, failed
from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.disk import atomic_write, sha256_of
from patchlab_analysis.report import exports, render
from patchlab_analysis.report.study import named

_HEADLINE = "External-Description"
_LIBRARIES = ("jinja2", "markupsafe", "numpy", "pydantic", "scipy")


def _sources() -> list[str]:
    """The whole package, since readers and statistics word some of what a page shows."""
    files = sorted(Path(__file__).parents[1].rglob("*"))
    return [sha256_of(file) for file in files if file.is_file() and file.parent.name != "__pycache__"]


_AS_LOADED = _sources()  # If patchlab is upgraded during a run, its pages are by neither version.


def renderer() -> str:
    """A digest of all that shapes a page."""
    system = sys.version, platform.machine(), platform.libc_ver()
    parts = _AS_LOADED, _sources(), [metadata.version(name) for name in _LIBRARIES], system
    return f"sha256:{hashlib.sha256(repr(parts).encode()).hexdigest()}"


def write_results(evidence: Evidence, analysis: Analysis) -> dict[str, str]:
    """Returns the labels for the seal."""
    with atomic_write(evidence.archive.results_file) as partial:
        partial.write_bytes(_results(evidence, analysis).encode())
    return _identity(evidence) | {_HEADLINE: report.headline([analysis]), results.RENDERER: renderer()}


def check_results(evidence: Evidence, analysis: Analysis) -> Iterator[Finding]:
    archive, info = evidence.archive, bag.info(evidence.archive)
    for label, value in _identity(evidence).items():
        if info.get(label) != value:
            yield failed(f"bag-info.txt: {label} is {info.get(label)}, and should be {value}")
    derived = results.values(json.loads(_results(evidence, analysis)))
    corrections = {}
    for file in results.files(archive):
        for text, correction in results.differences(evidence, results.read(file), derived):
            if correction:
                corrections[correction.name] = f"{correction.host}: {correction.reason}"
            else:
                yield failed(f"{file.relative_to(archive.root)}: {text}")
    for name, example in corrections.items():
        text = f'Its results are from before the correction "{name}", which changes some. {example}'
        yield Finding(Level.UNCONFIRMED, text)


def has_our_pages(evidence: Evidence, analysis: Analysis) -> bool:
    """Another processor can round a figure's last digit otherwise, and pages would show that."""
    if bag.info(evidence.archive).get(results.RENDERER) != renderer():
        return False
    derived = results.values(json.loads(_results(evidence, analysis)))
    return results.read(evidence.archive.results_file).items() <= derived.items()


def check_pages(evidence: Evidence, analysis: Analysis) -> Iterator[Finding]:
    archive = evidence.archive
    pages = {
        archive.report_folder / name: text for name, text in render(named([(evidence, analysis)])).items()
    }
    pages[archive.results_file] = _results(evidence, analysis)
    stored = {file for file in bag.contents(archive) if archive.report_folder in file.parents}
    for file in sorted(stored | pages.keys()):
        if file not in pages:
            yield failed(f"{file.relative_to(archive.root)} is no file of the report")
        elif not file.is_file():
            yield failed(f"{file.relative_to(archive.root)} is missing")
        elif file.read_bytes() != pages[file].encode():
            yield failed(f"{file.relative_to(archive.root)} is not what the raw output renders to")
    if bag.info(archive).get(_HEADLINE, "").split() != report.headline([analysis]).split():
        yield failed(f"bag-info.txt: {_HEADLINE} is not the headline that the raw output gives")


def _results(evidence: Evidence, analysis: Analysis) -> str:
    document = json.loads(exports.as_json(named([(evidence, analysis)])))
    return json.dumps(results.without_prose(document) | {"corrections": CORRECTIONS}, indent=1) + "\n"


def _identity(evidence: Evidence) -> dict[str, str]:
    run = evidence.run
    versions = {"Patchlab-Format": str(run.format), "Patchlab-Analysis-Method": str(run.method)}
    return {"External-Identifier": run.id, **versions}
