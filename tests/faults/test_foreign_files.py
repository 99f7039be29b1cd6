"""No command replaces or deletes a file that patchlab did not write."""

import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from patchlab.acceptance import write_findings
from patchlab.cli import main
from patchlab.inventory import load_inventory
from patchlab_analysis import report, stats
from patchlab_analysis.archive import bag, evidence
from patchlab_analysis.errors import InputError
from patchlab_analysis.report import FORMATS
from tests.evidence.builder import build

RELEASED = Path(__file__).parents[1] / "released"
OWN = {
    "report.html": "<!DOCTYPE html>\n<title>patchlab: my notes</title>\n",
    "report.md": "**What we found**\n\n# Notes\n\n## Before and after\n\nIt is slower.\n",
    "report.csv": "study,host,value\n",
    "report.json": '{\n "format": 1\n}\n',
    "report.junit.xml": '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="pytest"/>\n',
    "report.bench.txt": "goos: linux\nBenchmarkSort 1 2 ns/op\n",
    "report-files/report.css": ":root {\n  --ink: #000;\n}\n",
    "summary.html": "<!DOCTYPE html>\n<title>Summary: my notes</title>\n",
    "summary.txt": "It is slower.\n",
}


def patchlab(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def held():
    return {file: file.is_file() and file.read_bytes() for file in Path().rglob("*")}


def put(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def refused(name, *arguments):
    before = held()
    assert f"{name} was not written by patchlab" in patchlab(*arguments, status=2)
    assert held() == before


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    found = evidence.load(build(tmp_path_factory.mktemp("made") / "run", rounds=3, seal=False), sealing=True)
    report.write([(found, stats.analyse(found.dataset))], found.archive.report_folder, ["json"])
    bag.seal(found.archive, {})
    return found.archive.root


@pytest.mark.parametrize("name", OWN)
def test_a_report_is_refused_where_a_file_is_in_its_way(run, name):
    put(name, OWN[name])
    refused(name, "report", run, "--out", ".")


def test_so_are_compare_and_the_python_api(run):
    put("report.md")
    put("table.csv", "round,arm,cell,value\n1,a,c,1\n1,b,c,2\n2,a,c,1.1\n2,b,c,2.1\n")
    refused("report.md", "compare", "table.csv", "--baseline", "a", "--report", ".")
    with pytest.raises(InputError, match="was not written by patchlab"):
        report.write([(None, stats.analyse(evidence.load(run).dataset))], Path())
    assert Path("report.md").read_text() == "mine"


def test_a_link_is_not_replaced(run):
    Path("report.csv").symlink_to("elsewhere")
    refused("report.csv", "report", run, "--out", ".", "--format", "csv")


def test_reports_replace_those_of_the_release_and_their_own_and_spare_the_rest(run):
    with tarfile.open(RELEASED / "fixed.tar.gz") as tar:
        for member in tar:
            if name := member.name.partition("/data/report/")[2]:
                put(name, tar.extractfile(member).read().decode())
    spared = ["report-files/plot-mine.svg", "report-files/.notes.txt.partial"]
    for name in spared:
        put(name)
    old = held()
    put("table.csv", "round,arm,cell,value\n1,a,c,1\n1,b,d,2\n")
    patchlab("report", run, "--out", ".")
    assert all(Path(name).read_bytes() != old.get(Path(name)) for name in FORMATS.values())
    patchlab("compare", "table.csv", "--baseline", "a", "--report", ".")
    patchlab("report", run, "--out", ".")
    patchlab("report", run, "--out", "fresh")
    left = {f"report-files/{file.name}" for file in Path("report-files").iterdir()}
    assert left == {*spared, *(f"report-files/{file.name}" for file in Path("fresh/report-files").iterdir())}


@pytest.mark.parametrize("name", ["index.html", "report.css", "index.sqlite"])
def test_history_is_refused_before_it_stores_anything(run, name):
    if name == "index.sqlite":
        with closing(sqlite3.connect(name)) as database:
            database.execute("CREATE TABLE archives (title)")
    else:
        put(name)
    refused(name, "history", "store", run, "--out", ".")


def test_history_deletes_only_its_own_pages(run):
    put("host-setup.html")
    patchlab("history", "store", run, "--out", ".")
    next(Path("store").iterdir()).unlink()
    patchlab("history", "store", "--out", ".")
    assert {page.name for page in Path().glob("host-*")} == {"host-setup.html"}
    put("host-lab-1.html")
    assert "host-lab-1.html was not written" in patchlab("history", "store", run, "--out", ".", status=2)
    assert Path("host-lab-1.html").read_text() == Path("host-setup.html").read_text() == "mine"


def test_acceptance_replaces_only_its_own_file():
    put("acceptance.json", '{"hosts": []}')
    refused("acceptance.json", "acceptance", "-i", "local")
    write_findings(Path("own.json"), load_inventory("local"), [])
    assert "patchlab_os: windows" in patchlab("acceptance", "-i", "local", "--out", "own.json", status=2)


def test_vagrant_is_refused_before_it_builds(monkeypatch):
    monkeypatch.setattr("patchlab.needs.require", lambda programs: None)
    monkeypatch.setattr("patchlab.image.ensure", lambda *_, **__: pytest.fail("it builds"))
    put(name := ".vagrant/provisioners/ansible/inventory/host_vars/vagrant-1.json", '{"mine": 1}')
    refused(name, "vagrant")


def signed(run, name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"{name}.key"], check=True)
    patchlab("sign", shutil.copytree(run, name), "--key", f"{name}.key")
    return name


def test_pack_may_add_a_signature_and_never_drops_or_replaces_one(run):
    first, second = signed(run, "first"), signed(run, "second")
    for archive in (run, first, first):
        patchlab("pack", archive, "--out", "run.tar.gz")
    before = held()
    for archive in (run, second):
        assert "would lose its signature.sig" in patchlab("pack", archive, "--out", "run.tar.gz", status=2)
    assert held() == before
