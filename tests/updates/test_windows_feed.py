"""`discover` against a local server in the MSRC feed's format."""

import hashlib
import sys
from datetime import date, datetime
from pathlib import Path

import pytest

from patchlab.errors import LabError
from patchlab.patches import cache, catalogue, update_state
from patchlab.updates import settings
from patchlab.updates.discovery import discover
from patchlab.updates.msrc import last_patch_tuesday
from tests.updates.feed import PRODUCT, Feed, fix, msu
from tests.updates.repository import serving

DECEMBER, JANUARY, URGENT = "KB9000012", "KB9000101", "KB9000102"


@pytest.fixture
def feed(lab):
    made = Feed()
    made.publish("2025-Nov", "2025-11-11", fix(9000011, 1100))
    made.publish("2025-Dec", "2025-12-09", fix(9000012, 1200), fix(9000012, 1200))
    Path("drop").mkdir()
    with serving(made.handler()) as url:
        lab.configure(windows={"feed": f"{url}/cvrf/v3.0", "product": PRODUCT, "build": "14393.693"})
        yield made


def put(*kbs):
    for kb in kbs:
        Path(f"drop/windows10.0-{kb.lower()}-x64.msu").write_bytes(msu(kb))


def look(moment):
    return discover(settings.load(), None, datetime.fromisoformat(f"{moment}Z"), print)


@pytest.mark.parametrize(
    ("now", "tuesday"),
    [
        ("2026-01-13T17:59", "2025-12-09"),
        ("2026-01-13T18:00", "2026-01-13"),
        ("2026-07-14T16:59", "2026-06-09"),
        ("2026-07-14T17:00", "2026-07-14"),
        ("2026-09-01T20:00", "2026-08-11"),
        ("2026-09-08T20:00", "2026-09-08"),
        ("2026-04-01T02:00", "2026-03-10"),
    ],
)
def test_patch_tuesday_is_the_second_one_at_ten_pacific(now, tuesday):
    assert last_patch_tuesday(datetime.fromisoformat(f"{now}Z")).date().isoformat() == tuesday


def test_the_cumulative_update_is_pinned_and_nothing_else_is_taken_for_one(feed):
    decoys = [
        fix(9000021, 1250, SubType="Preview"),
        fix(9000022, 1251, SubType="Security Hotpatch Update"),
        fix(9000023, 1252, SubType="Servicing Stack Update"),
        fix(9000024, 1253, Type=5),
        fix(9000025, "10.0.17763.9000", "11571"),
        fix(9000026, 1254, "10855"),
        fix(9000027, "4.8.4494.03", "11650-10816"),
        fix(9000028, 1150),
        fix("Release Notes", 1255),
        fix(9000012, None),
    ]
    feed.publish("2025-Dec", "2025-12-09", *decoys, fix(9000012, 1200), fix(9000012, "10.0.14393.1200 "))
    put(DECEMBER)
    found = look("2025-12-10T04:00")
    assert (found.new, found.out_of_band) == ([DECEMBER], False)
    patch = catalogue.load()[DECEMBER]
    assert (patch.build, patch.ubr, patch.released) == (14393, 1200, date(2025, 12, 9))
    assert patch.files[0].sha256 == hashlib.sha256(msu(DECEMBER)).hexdigest()
    assert cache.has(patch.files[0].sha256)
    assert feed.asked == ["/updates", "/cvrf/2025-Dec"]


@pytest.mark.parametrize("remedy", ["withhold", "entry"])
@pytest.mark.parametrize("build", ["", None, "10.0.17763.9000"])
def test_a_security_update_without_a_revision_is_missing_until_it_is_seen_to(lab, feed, remedy, build):
    lab.configure(windows=lab.settings["windows"] | {"build": "14393.1200"})
    feed.publish("2025-Dec", "2025-12-19", fix(9000012, 1200), fix(9000102, build))
    put(URGENT)
    found = look("2025-12-20T04:00")
    assert (found.status, list(found.missing)) == ("incomplete", [URGENT])
    if remedy == "withhold":
        lab.configure(withhold=URGENT)
    else:
        lab.command("patch", "add", URGENT, *Path("drop").iterdir(), "--build", 14393, "--ubr", 1210)
    found = look("2025-12-21T04:00")
    assert (found.missing, found.withheld if remedy == "withhold" else found.pending) == ({}, [URGENT])


def test_a_month_without_a_document_is_normal_before_its_patch_tuesday_and_an_error_after(lab, feed):
    lab.configure(windows=lab.settings["windows"] | {"build": "10.0.14393.1200"})
    assert look("2026-01-13T17:00").status == "nothing-new"
    with pytest.raises(LabError, match=r"no cumulative update of 2026-01-13 .* may be late"):
        look("2026-01-13T19:00")
    feed.publish("2026-Jan", "2026-01-05", fix(9000031, "143.0.1", "11571"))
    with pytest.raises(LabError, match="may be late"):
        look("2026-01-13T19:00")


@pytest.mark.parametrize("document", ["2025-Dec", "2026-JAN", "2025-Nov", "Oct-OOB"])
def test_an_out_of_band_update_is_found_whichever_document_lists_it(feed, document):
    put(DECEMBER, URGENT)
    look("2025-12-31T04:00")
    monthly = {"2025-Dec": [fix(9000012, 1200)] * 2, "2025-Nov": [fix(9000011, 1100)] * 2}.get(document, [])
    feed.publish(document, "2026-01-02", *monthly, fix(9000102, 1210))
    found = look("2026-01-03T04:00")
    assert (found.new, found.pending, found.out_of_band) == ([URGENT], [DECEMBER, URGENT], True)


def test_months_that_were_missed_are_caught_up_in_order_and_every_missing_kb_is_named(lab, feed):
    put("KB9000011")
    december = feed.listed.pop("2025-Dec")
    look("2025-11-20T04:00")
    feed.listed["2025-Dec"] = december
    feed.publish("2026-Jan", "2026-01-20", fix(9000102, 1310), fix(9000101, 1300), fix(9000101, 1300))
    put(JANUARY)
    found = look("2026-01-21T04:00")
    assert (found.status, list(found.missing)) == ("incomplete", [DECEMBER, URGENT])
    assert lab.state.pending == ["KB9000011"]
    put(DECEMBER, URGENT)
    assert look("2026-01-25T04:00").pending == ["KB9000011", DECEMBER, JANUARY, URGENT]


@pytest.mark.parametrize("remedy", ["withhold", "entry"])
def test_a_month_whose_document_has_lost_its_update_is_not_skipped(lab, feed, remedy):
    put("KB9000011", DECEMBER, JANUARY)
    del feed.listed["2025-Dec"]
    look("2025-11-20T04:00")
    for month in ("2025-Dec", "2026-Jan"):
        feed.publish(month, "2026-01-13", fix(9000101, 1300))
    found = look("2026-01-21T04:00")
    assert (found.status, list(found.missing)) == ("incomplete", ["2025-Dec"])
    if remedy == "withhold":
        lab.configure(withhold="2025-Dec")
    else:
        lab.command("patch", "add", DECEMBER, *Path("drop").glob("*12-x64*"), "--build", 14393, "--ubr", 1200)
    assert look("2026-01-22T04:00").pending == ["KB9000011", *[DECEMBER] * (remedy == "entry"), JANUARY]


@pytest.mark.parametrize("path", ["/updates", "/cvrf/2025-Dec"])
@pytest.mark.parametrize("answer", [(500, ""), (404, ""), (200, "<html>"), (200, "{}"), (200, '{"value": [')])
def test_a_feed_that_is_down_is_an_error(feed, path, answer):
    feed.broken[path] = answer
    with pytest.raises(LabError, match=path):
        look("2026-01-03T04:00")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"product": "Windows Sever 2016"}, "Did you mean Windows Server 2016?"),
        ({"build": "17763.1"}, "`build`"),
    ],
)
def test_a_product_that_the_feed_lacks_is_an_error(lab, feed, change, said):
    lab.configure(windows=lab.settings["windows"] | change)
    with pytest.raises(LabError, match=said):
        look("2025-12-20T04:00")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"kb9000012-arm64.msu": msu(1), "kb90000123.msu": msu(1), "kb9000012.msu.part": msu(1)},
            "has no .msu",
        ),
        ({"kb9000012.msu": b"<html>"}, "not an update package"),
        ({"kb9000012.msu": msu(1)[:40]}, "cut short"),
        ({f"kb9000012-x64_{'0' * 40}.msu": msu(1)}, "SHA-1"),
        ({"kb9000012.msu": msu(1), "kb9000012.cab": msu(2)}, "differ"),
        (
            {
                "KB9000012.MSU": msu(1),
                "kb9000012 (1).msu": msu(1),
                "._kb9000012.msu": b"",
                "kb9000012-x86.msu": b"",
            },
            "",
        ),
        ({f"kb9000012-x64_{hashlib.sha1(msu(1)).hexdigest()}.msu": msu(1)}, ""),
    ],
)
def test_only_a_whole_file_for_this_kb_is_taken_from_the_drop_folder(feed, files, said):
    for name, content in files.items():
        Path("drop", name).write_bytes(content)
    found = look("2025-12-20T04:00")
    assert said in found.missing[DECEMBER] if said else found.status == "pending"


def test_the_fetch_command_supplies_a_file_and_cannot_replace_a_pinned_one(lab, feed):
    Path("get it.py").write_text(
        "import shutil, sys\nshutil.copy('source', f'{sys.argv[2]}/{sys.argv[1]}.msu')"
    )
    lab.configure(windows=lab.settings["windows"] | {"fetch": f"'{sys.executable}' 'get it.py'"})
    assert "exit status 1" in look("2025-12-20T04:00").missing[DECEMBER]
    Path("source").write_bytes(msu(1))
    assert look("2025-12-20T04:00").new == [DECEMBER]
    cache.path(catalogue.load()[DECEMBER].files[0].sha256).unlink()
    Path("source").write_bytes(msu(2))
    assert "not the file that was pinned" in look("2025-12-21T04:00").missing[DECEMBER]


def test_a_servicing_stack_update_is_required_and_pinned_too(lab, feed):
    Path("patches").mkdir()
    Path("patches/stack.yml").write_text("KB9000001: {os: windows}")
    lab.configure(windows=lab.settings["windows"] | {"requires": "KB9000001"})
    assert list(look("2025-12-20T04:00").missing) == ["KB9000001", DECEMBER]
    put("KB9000001", DECEMBER)
    assert look("2025-12-20T04:00").pending == [DECEMBER]
    assert catalogue.load()[DECEMBER].requires == ["KB9000001"]
    assert cache.has(catalogue.load()["KB9000001"].files[0].sha256)


@pytest.mark.slow
def test_bisect_finds_the_month_and_accepting_keeps_only_the_last(lab, feed):
    slots = [{"serial": serial, "erasable": True} for serial in ("A", "B")]
    lab.host_variables = {"os": "windows", "slots": slots, "power": "redfish", "mac": "52:54:00:00:00:01"}
    lab.host_variables["disks"] = {"scratch": {"directory": "C:\\scratch"}}
    lab.study(arms={"accepted": {"image": "windows-server-2016"}})
    put("KB9000011", DECEMBER, JANUARY)
    december = feed.listed.pop("2025-Dec")
    look("2025-11-20T04:00")
    feed.listed["2025-Dec"] = december
    feed.publish("2026-Jan", "2026-01-13", fix(9000101, 1300))
    look("2026-01-14T04:00")
    lab.slowed_by(**{DECEMBER: 0.7})
    assert lab.ask("bisect", lab.run())["culprit"] == DECEMBER
    lab.configure(withhold=DECEMBER)
    found = look("2026-01-14T05:00")
    assert (found.pending, len(found.objections)) == (["KB9000011", JANUARY], 1)  # January holds December.
    lab.configure(withhold=[])
    lab.command("accept", "run", "--reason", "The fix matters more")
    assert lab.state.accepted == [JANUARY]
    assert look("2026-01-15T04:00").status == "nothing-new"


def test_withholding_the_first_update_brings_back_no_earlier_month(lab, feed):
    put(DECEMBER)
    look("2025-12-10T04:00")
    lab.configure(withhold=DECEMBER)
    look("2025-12-11T04:00")
    feed.publish("2025-Nov", "2025-12-15", fix(9000011, 1100))
    assert look("2025-12-16T04:00").status == "nothing-new"


def test_what_a_rebuilt_image_holds_is_no_longer_applied(lab, feed):
    put(DECEMBER, JANUARY)
    look("2025-12-10T04:00")
    state = update_state.load()
    update_state.save(state.model_copy(update={"accepted": state.pending, "pending": []}))
    feed.publish("2026-Jan", "2026-01-13", fix(9000101, 1300))
    assert look("2026-01-14T04:00").accepted == [DECEMBER]
    lab.configure(windows=lab.settings["windows"] | {"build": "14393.1200"})
    found = look("2026-01-15T04:00")
    assert (found.accepted, found.pending, DECEMBER in found.notes[0]) == ([], [JANUARY], True)


def test_an_urgent_update_in_an_old_document_is_found_after_the_next_tuesday(feed):
    put(DECEMBER, URGENT, JANUARY)
    look("2025-12-31T04:00")
    feed.publish("2025-Nov", "2026-01-02", *[fix(9000011, 1100)] * 2, fix(9000102, 1210))
    feed.publish("2026-Jan", "2026-01-13", fix(9000101, 1300))
    assert look("2026-01-14T04:00").pending == [DECEMBER, URGENT, JANUARY]
