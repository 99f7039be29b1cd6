import re
from types import SimpleNamespace

import pytest

from patchlab import versions
from patchlab.plan.planner import make_plan
from patchlab.run.inputs import require_same_study
from patchlab.study.loader import dump_study, load_study
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from tests.studies.helpers import devices, host, text, workloads

PARENT = text(
    devices=devices(nvme="{filesystem: ext4, file_size: 16GB}", hdd="{}"),
    workloads=workloads(load="{queue_depth: [1, 2, 4], runtime: 1min, idle: 1s, bytes: 32GB}"),
)


@pytest.fixture
def child(load):
    load(PARENT, "parent.yml")
    return lambda content: load(f"extends: parent\n{content}", "child.yml")


def test_mappings_merge_lists_replace_and_drop_removes(child):
    study = child("devices: {hdd: Drop, nvme: }\nworkloads: {load: {queue_depth: [8], bytes: drop}}\n")
    load = study.workloads["load"].workload
    assert (study.name, list(study.devices)) == ("child", ["nvme"])
    assert study.devices["nvme"].filesystem == "ext4"
    assert (load.queue_depth, load.runtime, load.bytes) == ([8], 60, None)


def test_scale_caps_what_is_inherited_and_nothing_else(child):
    study = child("scale: {max_time: 2s, max_size: 8MiB}\nworkloads: {own: {runtime: 5s}}\n")
    load = study.workloads["load"].workload
    assert (load.runtime, load.idle, load.bytes, load.block_size) == (2, 1, 8 << 20, [4096])
    assert study.devices["nvme"].file_size == 8 << 20
    assert study.workloads["own"].workload.runtime == 5


def test_a_dump_stands_without_its_parent(child, load, tmp_path):
    study = child("scale: {max_time: 2s}\n")
    (tmp_path / "parent.yml").unlink()
    assert load(dump_study(study), "archived.yml").model_dump() == study.model_dump()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("devices:\n  hd: drop\n", "child.yml:3: devices.hd: there is nothing to drop. Did you mean hdd?"),
        ("scale: {max_tme: 1s}\n", "child.yml:2: max_tme: unknown key. Did you mean max_time?"),
        ("arms: {old: drop}\n", "parent.yml:1: baseline: there is no arm 'old'. Choose from: new."),
    ],
)
def test_a_mistake_points_at_the_file_that_holds_it(child, content, message):
    with pytest.raises(InputError) as caught:
        child(content)
    assert str(caught.value) == message


def test_a_circle_is_refused(load, tmp_path):
    (tmp_path / "a.yml").write_text("extends: b\n")
    with pytest.raises(InputError, match=r"a\.yml:1: extends: .* circle"):
        load("extends: a.yml\n", "b.yml")


def test_a_study_may_extend_the_bundled_one_of_its_name(load):
    study = load("extends: kernel-update\nrounds: 3\n", "studies/kernel-update.yml")
    assert (study.baseline, study.rounds.max) == ("before", 3)


def test_an_inherited_path_starts_beside_the_parent(load, tmp_path):
    load(text(workloads=workloads(mine="{kind: fio, file: mine.fio}")), "base/parent.yml")
    (tmp_path / "base" / "mine.fio").write_text("[job]\nrw=randread\nbs=12k\nruntime=1\n")
    study = load("extends: base/parent.yml\nworkloads: {mine: {writes: off}}\n")
    assert "bs=12k" in make_plan(study, [host()]).arms["old"].jobs["nvme/mine/fio"].rendered


def test_an_inherited_claim_goes_with_its_arm_but_a_restated_one_is_a_mistake(load, refusal):
    child = "extends: pcper-2018\narms: {updated: drop, unpatched-rst: drop}\n"
    assert list(load(child).claims) == ["960-evo", "850-evo", "900p", "960-evo-inbox"]
    assert "there is no arm 'updated'" in refusal(child + "claims: {900p: {arm: updated}}\n")


def test_an_inherited_claim_keeps_its_baseline(load):
    published, child = load("extends: pcper-2018\n"), "extends: pcper-2018\nbaseline: unpatched-inbox\n"
    assert {name: claim.against for name, claim in load(child).claims.items()} == {
        name: claim.against or published.baseline for name, claim in published.claims.items()
    }
    assert "900p" not in load(child + f"arms: {{{published.baseline}: drop}}\n").claims


def test_a_run_whose_inherited_claims_name_no_baseline_can_be_resumed(tmp_path, monkeypatch):
    planned_by = {}
    monkeypatch.setattr(Archive, "run", lambda _: SimpleNamespace(versions=planned_by))
    (study := tmp_path / "child.yml").write_text("extends: pcper-2018\nbaseline: unpatched-inbox\n")
    (archive := Archive(tmp_path / "run")).inputs.mkdir(parents=True)
    earlier, count = re.subn(" +against: unpatched\n", "", dump_study(load_study(study)))
    assert count
    (archive.inputs / "study.yml").write_text(earlier)
    require_same_study(archive, study)
    planned_by["planner"] = versions.planner()  # This release would have written the line, so it is an edit.
    with pytest.raises(InputError, match=r"\+ +against: unpatched"):
        require_same_study(archive, study)
    planned_by.clear()
    (archive.inputs / "study.yml").write_text(dump_study(load_study(study)))
    study.write_text(study.read_text() + "claims: {900p: {against: updated}}\n")
    with pytest.raises(InputError, match=r"\+ +against: updated"):
        require_same_study(archive, study)
