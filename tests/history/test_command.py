import gzip
import shutil
import sqlite3
import tarfile
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from patchlab.cli import main
from patchlab_analysis.history import entry, index

RELEASED = Path(__file__).parents[1] / "released"


def test_small_losses_that_no_month_flags_add_up(history, month, tmp_path):
    found = history(tmp_path / "store", *(month(number, -0.015) for number in range(6)))
    (creep,) = found["findings"]
    assert (creep["kind"], creep["worse"], found["runs"]) == ("patch creep", True, 6)
    assert creep["low"] < 0.985**6 - 1 < creep["high"] < -0.05
    assert creep["patches"] == [f"patch-{number}" for number in range(6)]
    assert "regressed in" not in (tmp_path / "site/index.html").read_text()
    assert "equivalent with patch-1" in (tmp_path / "site/host-lab-1.html").read_text()


def test_only_new_archives_are_read_and_the_index_can_be_lost(history, month, tmp_path, monkeypatch):
    store, read, original = tmp_path / "store", [], entry.read
    history(store, month(0), month(1))
    monkeypatch.setattr(entry, "read", lambda path, pages: read.append(path.name) or original(path, pages))
    history(store, month(2))
    assert read == ["study-run-2.tar.gz"]
    page = (tmp_path / "site/host-lab-1.html").read_text()
    (tmp_path / "site/index.sqlite").unlink()
    assert history(store)["runs"] == 3
    assert (tmp_path / "site/host-lab-1.html").read_text() == page
    (store / "study-run-1.tar.gz").unlink()
    assert history(store)["runs"] == 2


def test_files_of_the_user_beside_a_runs_report_stay(history, month, tmp_path):
    archives = month(0), month(1)
    history(tmp_path / "runs")
    pages = tmp_path / "site/reports-of-runs"
    for name in ("month-0/notes.txt", "month-1/report.json"):
        (pages / name).write_text("mine")
    (tmp_path / "site/index.sqlite").unlink()
    assert "report.json was not written by patchlab" in history(tmp_path / "runs")["unreadable"]["month-1"]
    for archive in archives:
        archive.rename(tmp_path / archive.name)
    history(tmp_path / "runs")
    assert [file.read_text() for file in pages.glob("*/*")] == ["mine", "mine"]


def test_an_archive_is_not_taken_for_the_store(history, month):
    first = month(0)
    assert "Name the store first" in history(first, month(1), status=2)
    assert not list(first.glob("*.tar.gz"))
    assert "Name the store first" in history(RELEASED / "fixed.tar.gz", status=2)


def test_an_archive_is_never_replaced(history, month, tmp_path):
    store, first = tmp_path / "store", month(0)
    history(store, first)
    stored = {file: file.read_bytes() for file in store.iterdir()}
    assert history(store, first, *stored)["runs"] == 1
    assert "never replaces" in history(store, month(0, -0.5, name="other"), status=2)
    assert {file: file.read_bytes() for file in store.iterdir()} == stored


@pytest.mark.parametrize("lost", ["bagit.txt", "data/report/report.json"])
def test_an_unfinished_or_damaged_archive_is_not_stored(history, month, tmp_path, lost):
    archive = month(0)
    (archive / lost).unlink()
    assert f"{lost} is missing" in history(tmp_path / "store", archive, status=2)
    assert not (tmp_path / "store").exists()


def test_a_damaged_archive_keeps_no_other_out_of_the_store(history, month, tmp_path):
    archives = [month(number) for number in range(3)]
    for damaged in archives[::2]:
        (damaged / "data/report/report.json").unlink()
    said = history(tmp_path / "store", *archives, status=2)
    assert [f"{each}: " in said for each in archives] == [True, False, True]
    assert [file.name for file in (tmp_path / "store").iterdir()] == ["study-run-1.tar.gz"]


def test_a_folder_of_runs_is_a_store_and_each_run_counts_once(history, month, tmp_path):
    whole, edited = month(0), month(1)
    report = edited / "data/report/report.json"
    report.write_text(report.read_text().replace("equivalent", "improved"))
    (tmp_path / "runs/cut.tar.gz").write_bytes(b"\x1f\x8b")
    found = history(tmp_path / "runs", whole)
    assert found["runs"] == 1
    assert "report.json has changed" in found["unreadable"]["month-1"]
    assert "cannot be unpacked" in found["unreadable"]["cut.tar.gz"]


def test_names_stay_text(history, month, tmp_path):
    name = "<script>alert(1)</script>"
    history(tmp_path / "store", month(0, study=name, id="../../up", hosts=[name]))
    pages = [page.read_text() for page in (tmp_path / "site").glob("*.html")]
    assert len(pages) == 2
    assert all("&lt;script&gt;" in page and "<script" not in page for page in pages)
    assert len(list((tmp_path / "store").iterdir())) == 1


@pytest.mark.parametrize(
    ("store", "cause"),
    [("nowhere", "no such store"), ("ftp://x/y", "a folder or s3"), ("s3://me:canary@x/y", "no password")],
)
def test_a_bad_store_is_named(history, store, cause):
    said = history(store, status=2)
    assert cause in said
    assert "canary" not in said


def test_a_folder_that_changes_after_it_was_indexed_gives_no_trend(history, month, tmp_path):
    archive = month(0, -0.5)
    assert history(tmp_path / "runs")["findings"]
    next(archive.glob("data/boots/**/output.json")).write_text("{}")
    found = history(tmp_path / "runs")
    assert (found["runs"], found["findings"]) == (0, [])
    assert "output.json has changed" in found["unreadable"]["month-0"]


def test_an_index_of_the_first_release_is_built_again(history, month, tmp_path):
    (tmp_path / "site").mkdir()
    with closing(sqlite3.connect(tmp_path / "site/index.sqlite")) as database:
        database.executescript("""
            CREATE TABLE IF NOT EXISTS archives (name PRIMARY KEY, stamp, run, study, started, headline);
            CREATE TABLE IF NOT EXISTS points (archive REFERENCES archives ON DELETE CASCADE, "host");
            PRAGMA user_version = 1;
        """)
    assert history(tmp_path / "store", month(0))["runs"] == 1


def test_a_small_file_that_expands_to_a_gigabyte_is_left_out(history, month, tmp_path):
    history(tmp_path / "store", month(0))
    member = tarfile.TarInfo("run/data/run.json")
    member.size = 1000 * 2**20
    packed = gzip.compress(member.tobuf()) + gzip.compress(bytes(2**20)) * 1001
    (tmp_path / "store/large.tar.gz").write_bytes(packed)
    tracemalloc.start()
    try:
        found = history(tmp_path / "store")
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()
    assert (found["runs"], "expands to more than" in found["unreadable"]["large.tar.gz"]) == (1, True)


def test_many_archives_are_read_side_by_side(history, month, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_WORTH_PROCESSES", 2)
    month(0), month(1, -0.5), (month(2) / "data/run.json").unlink()
    found = history(tmp_path / "runs")
    assert (found["runs"], len(found["findings"]), list(found["unreadable"])) == (2, 1, ["month-2"])


@pytest.mark.parametrize("harm", ["has changed", "is missing", "was added"])
def test_raw_output_is_held_to_the_seal_while_it_stays_packed(history, month, tmp_path, harm):
    archive = month(0, -0.5)
    output = next(archive.glob("data/boots/**/output.json"))
    if harm == "is missing":
        output.unlink()
    else:
        output.with_stem("more" if harm == "was added" else "output").write_text("{}")
    shutil.make_archive(tmp_path / "store/run", "gztar", archive)
    found = history(tmp_path / "store")
    assert (found["runs"], found["findings"]) == (0, [])
    assert found["unreadable"]["run.tar.gz"].endswith(f".json {harm}")


def test_other_signers_put_out_what_is_already_indexed(history, month, tmp_path, monkeypatch):
    store, signers = tmp_path / "store", tmp_path / "signers"
    store.mkdir()
    shutil.copy(RELEASED / "adaptive.tar.gz", store)
    assert history(store, month(0, -0.5))["runs"] == 2
    shutil.copy(RELEASED / "allowed_signers", signers)
    monkeypatch.setenv("PATCHLAB_SIGNERS", str(signers))
    found = history(store)
    assert (found["runs"], list(found["unreadable"])) == (1, ["study-run-0.tar.gz"])
    assert not [each for each in found["findings"] if each["study"] == "study"]
    signers.write_text("# Nobody is trusted any more.\n")
    assert history(store)["runs"] == 0


def test_a_finding_names_its_series_and_says_that_it_is_confounded(month, tmp_path):
    words = ["history", tmp_path / "store", month(0, -0.5, one_way=True), "--out", tmp_path / "site"]
    line = CliRunner().invoke(main, list(map(str, words))).stdout.splitlines()[0]
    assert line.startswith("lab-1, ")
    assert ", after, " in line
    assert "worse, confounded, " in line


@pytest.mark.parametrize("address", ["", "s3:/lab/runs", "backup:/srv/store", "S3:lab"])
def test_a_mistyped_store_does_not_become_a_folder(history, month, address, tmp_path, monkeypatch):
    archive = month(0)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert "A store is a folder or" in history(address, archive, status=2)
    assert not list((tmp_path / "here").iterdir())


def test_a_store_may_be_in_the_home_folder(history, month, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert history("~/store", month(0))["runs"] == 1
    assert (tmp_path / "home/store/study-run-0.tar.gz").exists()
