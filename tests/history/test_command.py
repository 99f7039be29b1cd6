import pytest

from patchlab_analysis.history import entry


def test_small_losses_that_no_month_flags_add_up(history, month, tmp_path):
    found = history(tmp_path / "store", *(month(number, -0.015) for number in range(6)))
    (creep,) = found["findings"]
    assert (creep["kind"], creep["worse"], found["runs"]) == ("patch creep", True, 6)
    assert creep["low"] < 0.985**6 - 1 < creep["high"] < -0.05
    assert creep["patches"] == [f"patch-{number}" for number in range(6)]
    assert "regressed in" not in (tmp_path / "site/index.html").read_text()
    assert "<title>2026-02-04: patch-1</title>" in (tmp_path / "site/host-lab-1.html").read_text()


def test_only_new_archives_are_read_and_the_index_can_be_lost(history, month, tmp_path, monkeypatch):
    store, read, original = tmp_path / "store", [], entry.read
    history(store, month(0), month(1))
    monkeypatch.setattr(entry, "read", lambda path: read.append(path.name) or original(path))
    history(store, month(2))
    assert read == ["study-run-2.tar.gz"]
    page = (tmp_path / "site/host-lab-1.html").read_text()
    (tmp_path / "site/index.sqlite").write_text("not a database" * 100)
    assert history(store)["runs"] == 3
    assert (tmp_path / "site/host-lab-1.html").read_text() == page
    (store / "study-run-1.tar.gz").unlink()
    assert history(store)["runs"] == 2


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


def test_a_folder_of_runs_is_a_store_and_each_run_counts_once(history, month, tmp_path):
    whole, edited = month(0), month(1)
    report = edited / "data/report/report.json"
    report.write_text(report.read_text().replace("equivalent", "improved"))
    (tmp_path / "runs/cut.tar.gz").write_bytes(b"\x1f\x8b")
    found = history(tmp_path / "runs", whole)
    assert found["runs"] == 1
    assert "report.json has changed" in found["unreadable"]["month-1"]
    assert "damaged" in found["unreadable"]["cut.tar.gz"]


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
