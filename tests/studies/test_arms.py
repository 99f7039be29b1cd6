from fnmatch import fnmatchcase

import pytest

from patchlab.run import variables
from tests.studies.helpers import arms, devices, host, text, workloads

NAMED_AS_IN_SYSFS = """gather_data_sampling indirect_target_selection mmio_stale_data reg_file_data_sampling
spec_rstack_overflow srbds tsa tsx_async_abort vmscape"""


def declared(plan, fact):
    return any(fnmatchcase(fact, pattern) for pattern in plan.record.arms[1].declares)


@pytest.mark.parametrize(
    ("switches", "arguments", "expected"),
    [
        ("meltdown: on", ["pti=on"], {"mitigation.meltdown": True}),
        ("meltdown: off", ["pti=off"], {"mitigation.meltdown": False}),
        ("spectre_v2: off", ["spectre_v2=off"], {"mitigation.spectre_v2": False}),
        ("all: off", ["mitigations=off"], {"mitigation.meltdown": False, "mitigation.spectre_v2": False}),
        ("all: on", ["mitigations=auto"], {}),
    ],
)
def test_switches_become_arguments_and_expected_facts(plan, switches, arguments, expected):
    planned = plan(text(arms(new=f"{{mitigations: {{{switches}}}}}")))
    assert planned.arms["new"].kernel_arguments == arguments
    always = {"tuning.profile": "stock", "kernel.arguments": arguments[0]}
    assert planned.record.arms[1].expected == expected | always
    assert all(declared(planned, fact) for fact in [*expected, "kernel.arguments", "vulnerability.meltdown"])


@pytest.mark.parametrize(
    ("old", "new", "declares"),
    [
        ("{mitigations: {meltdown: on}, tuning: quiet}", "{mitigations: {meltdown: yes}, tuning: quiet}", []),
        ("{}", "{devices: {nvme: {}}}", []),
        ("{}", "{kernel_arguments: quiet}", ["kernel.arguments"]),
        ("{}", "{kernel_arguments: nosmt}", ["hardware.cpus", "kernel.arguments", "vulnerability.*"]),
        ("{}", "{kernel_arguments: nopti}", ["kernel.arguments", "mitigation.meltdown", "vulnerability.*"]),
        ("{}", "{tuning: quiet}", ["tuning.*"]),
        (
            "{}",
            "{bios: {c1e: off}}",
            ["bios.*", "bios.*.evidence", "tuning.governor", "tuning.idle*", "tuning.turbo"],
        ),
        ("{}", "{kernel_arguments: processor.max_cstate=1}", ["kernel.arguments", "tuning.idle*"]),
        ("{}", "{devices: {nvme: {disk: hdd}}}", ["device.nvme.*"]),
        ("{}", "{declares: hardware.cpus}", ["hardware.cpus"]),
        ("{expect: {bios.version: a}}", "{expect: {bios.version: b}}", ["bios.version"]),
    ],
)
def test_an_arm_declares_only_its_real_differences(plan, old, new, declares):
    old, new = plan(text(arms(old, new))).record.arms
    assert (old.declares, new.declares) == ([], declares)


@pytest.mark.parametrize(
    ("argument", "fact"),
    [
        ("retbleed=off", "vulnerability.retbleed"),
        ("retbleed=off", "vulnerability.spectre_v2"),
        ("nospectre_v1", "vulnerability.spectre_v1"),
        ("spectre_v2_user=off", "vulnerability.spectre_v2"),
        ("spectre-bhi=off", "vulnerability.spectre_v2"),
        ("nospec_store_bypass_disable", "vulnerability.spec_store_bypass"),
        ("l1tf=full", "hardware.cpus"),
        ("mds=off", "vulnerability.mmio_stale_data"),
        ("mds=full,nosmt", "hardware.cpus"),
        ("mitigations=auto,nosmt", "hardware.cpus"),
        ("tsx=on", "vulnerability.tsx_async_abort"),
        ("kvm.nx_huge_pages=off", "vulnerability.itlb_multihit"),
        ("dis_ucode_ldr", "cpu.microcode"),
        *((f"{name}=off", f"vulnerability.{name}") for name in NAMED_AS_IN_SYSFS.split()),
    ],
)
def test_a_raw_argument_declares_what_it_moves_in_whichever_arm_it_is(plan, argument, fact):
    for role in ("old", "new"):
        planned = plan(text(arms(**{role: f"{{kernel_arguments: '{argument}'}}"})))
        assert declared(planned, fact)
        assert not declared(planned, "mitigation.meltdown") or argument.startswith(("mitigations", "dis_"))


def test_expected_facts_get_the_types_that_proofs_have(plan):
    expect = "{hardware.cpus: 4, hardware.virtual: no, bios.version: 1203, tuning.swap: off}"
    assert plan(text(arms(new=f"{{expect: {expect}}}"))).record.arms[1].expected == {
        "hardware.cpus": 4,
        "hardware.virtual": False,
        "bios.version": "1203",
        "tuning.swap": False,
        "tuning.profile": "stock",
    }


def test_a_devices_name_is_no_pattern(plan):
    planned = plan(text(arms(new="{devices: {'*': {disk: hdd}}}"), "devices: {'*': {disk: nvme}}\n"))
    assert declared(planned, "device.*.model")
    assert not declared(planned, "device.other.model")


def test_what_polling_needs_is_set_in_every_arm(plan):
    planned = plan(text(arms(new="{workloads: {completion: polled}}")))
    assert [arm.kernel_arguments for arm in planned.arms.values()] == [["nvme.poll_queues=1"]] * 2
    assert planned.record.arms[1].declares == []


def test_every_word_of_the_command_line_is_expected_and_the_arms_own_value_wins(plan):
    new = "{mitigations: {meltdown: on}, kernel_arguments: nosmt nvme.poll_queues=4}"
    planned = plan(text(arms(new=new), workloads=workloads(a="{completion: polled}")))
    assert [arm.expected["kernel.arguments"] for arm in planned.record.arms] == [
        "nvme.poll_queues=1",
        "pti=on nosmt nvme.poll_queues=4",
    ]
    assert "kernel.arguments" not in plan(text()).record.arms[0].expected


def test_a_polling_arm_differs_from_a_silent_baseline_in_polling_alone(plan):
    content = text(arms(new="{workloads: {completion: polled}}"))
    old, new = (arm.jobs["nvme/load/fio"].rendered for arm in plan(content).arms.values())
    assert "ioengine=io_uring" in old
    assert new.replace("hipri=1\n", "") == old != new
    assert plan(content, null=True).arms["old"].jobs["nvme/load/fio"].rendered == old


def test_one_arms_completion_leaves_a_workloads_own_to_the_other_arms(plan):
    content = text(
        arms(new="{workloads: {completion: interrupt}}"), workloads=workloads(a="{completion: polled}")
    )
    assert ["hipri" in arm.jobs["nvme/a/fio"].rendered for arm in plan(content).arms.values()] == [
        True,
        False,
    ]


def test_an_arm_whose_change_reaches_no_workload_is_a_mistake(refusal):
    content = text(
        arms(new="{workloads: {telemetry: on}}"), workloads=workloads(a="{kind: trace, file: sqlite}")
    )
    assert "study.yml:4: arms.new.workloads: this changes synthetic I/O only" in refusal(content)


def test_the_image_decides_the_system(plan):
    switched = "{image: windows-10-1803, mitigations: {meltdown: on}}"
    planned = plan(text(arms("{image: debian-12}", switched)))
    assert [arm.jobs["nvme/load/fio"].os for arm in planned.arms.values()] == ["linux", "windows"]
    assert planned.arms["new"].kernel_arguments == []
    assert declared(planned, "os.family")
    assert not declared(planned, "hardware.cpu")


def test_a_null_run_is_the_baseline_twice(plan):
    old = "{mitigations: {meltdown: off}, devices: {nvme: {disk: hdd}}, factors: {a: b}}"
    claims = "claims: {c: {cell: nvme/load/fio, arm: new, direction: lower, source: s}}\n"
    planned = plan(
        text(arms(old, "{driver: x, factors: {a: c}}"), devices(nvme="{}"), rest=claims), null=True
    )
    assert list(planned.arms) == ["old", "old-again"]
    assert planned.arms["old"] == planned.arms["old-again"]
    assert planned.hosts["bench"].devices["old"] == planned.hosts["bench"].devices["old-again"]
    assert [(arm.declares, arm.factors) for arm in planned.record.arms] == [([], {})] * 2
    assert (planned.record.null, planned.record.claims, planned.unrunnable) == (True, [], [])


def test_a_cell_that_one_arm_cannot_run_is_left_out_of_all_with_its_score(plan):
    load = "{completion: [interrupt, polled], queue_depth: [1, 2], score: {queue_depth: [1, 2]}}"
    planned = plan(text(arms("{image: debian-12}", "{image: windows-10-1709}"), workloads=workloads(a=load)))
    reasons = {each.cell: each.reason for each in planned.record.left_out}
    assert list(reasons) == [f"nvme/a-{point}/fio" for point in ("qd1-polled", "qd2-polled", "polled-score")]
    assert all(reason.endswith("on Windows (in the arm new)") for reason in reasons.values())
    assert not any("polled" in cell for cell in planned.arms["old"].jobs)
    assert len(planned.record.cells) == 3


@pytest.mark.parametrize("words", ["[isolcpus=0,1]", "[quiet, mds=full,nosmt]"])
def test_a_comma_that_would_cut_a_kernel_argument_is_refused(refusal, words):
    assert "makes two words of it" in refusal(text(arms(new=f"{{kernel_arguments: {words}}}")))


def test_a_comma_that_would_cut_a_commands_word_is_refused(plan, refusal):
    def study(words):
        return text(workloads=workloads(own=f"{{kind: command, command: {words}}}"))

    assert "the comma in 0,1 makes" in refusal(study("[taskset, -c, 0,1, ./bench]"))
    assert plan(study("[sysbench,--time=5,cpu]")).arms["new"].jobs["own/command"].argv[1] == "--time=5"


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("['isolcpus=0,1',quiet]", "isolcpus=0,1 quiet"),
        ("[quiet,nosmt]", "quiet nosmt"),
        (same := "hugepagesz=1G hugepages=4 hugepagesz=2M hugepages=4", same),
    ],
)
def test_kernel_arguments_reach_the_kernel_as_typed(plan, typed, words):
    assert (
        plan(text(arms(new=f"{{kernel_arguments: {typed}}}"))).arms["new"].kernel_arguments == words.split()
    )


@pytest.mark.parametrize(
    ("old", "new", "absent"),
    [
        ("[]", "[tsc=reliable]", ["tsc=reliable"]),
        ("[tsc=nowatchdog]", "[tsc=reliable]", []),
        ("[]", "[nopti]", []),
    ],
)
def test_an_arm_must_not_show_anothers_kernel_argument(plan, old, new, absent):
    planned = plan(text(arms(*(f"{{kernel_arguments: {words}}}" for words in (old, new)))))
    own = planned.arms["old"].kernel_arguments
    assert variables.of_arm(planned, host(), "old")["proof_kernel_arguments"] == own + absent
    assert planned.record.arms[0].expected.get("kernel.arguments") == (
        " ".join(own) if own or absent else None
    )


def test_an_arm_may_show_the_argument_that_its_bios_profile_brings(plan):
    planned = plan(text(arms("{bios: {c_states: off}}", "{kernel_arguments: intel_idle.max_cstate=0}")))
    assert planned.arms["old"].absent_arguments == []


def test_an_expected_value_has_the_type_of_its_fact(plan):
    stated = r"{os.defender: off, sysctl.vm.swappiness: 1, registry.HKLM\A\Level: 0x2, tuning.turbo: off}"
    expected = plan(text(arms(new=f"{{expect: {stated}}}"))).record.arms[1].expected
    assert list(map(repr, expected.values()))[1:] == ["'off'", "'1'", "2", "False"]


@pytest.mark.parametrize(
    ("arm", "warning"),
    [
        ("mitigations: {meltdown: }", "meltdown is blank"),
        ("kernel_arguments: [pti=on, nopti]", "contradicts pti=on"),
        ("kernel_arguments: [pti=off, nopti]", None),
        (
            "kernel_arguments: [mitigations=off], mitigations: {meltdown: on}",
            "overrules the switch for meltdown",
        ),
        ("kernel_arguments: [pti=on], mitigations: {all: off}", "overrules the switch for meltdown"),
        ("kernel_arguments: [mitigations=off], mitigations: {meltdown: off}", None),
        ("sysctl: {vm.swappiness: 1, vm/swappiness: 2}", "`sysctl` has one name in two spellings"),
        ("sysctl: {vm.swappiness: 1, vm/dirty_ratio: 2}", None),
        (r"registry: {HKLM\A\Level: 1, HKLM\a\level: 2}", "`registry` has one name in two spellings"),
    ],
)
def test_an_arm_that_is_blank_or_contradicts_itself_gets_a_warning(plan, arm, warning):
    planned = plan(text(arms(new=f"{{{arm}}}")), [host(os="windows" if "registry" in arm else "linux")])
    found = [each for each in planned.warnings if each.startswith("new: ")]
    assert [warning in each for each in found] == ([True] if warning else [])


def test_a_limit_in_bytes_may_move_its_ratio_and_no_other(plan):
    planned = plan(text(arms(new="{sysctl: {vm.dirty_bytes: 8192}}")))
    names = ("dirty_bytes", "dirty_ratio", "dirty_background_ratio", "swappiness")
    assert [declared(planned, f"sysctl.vm.{name}") for name in names] == [True, True, False, False]


def test_a_dword_may_be_written_as_in_a_reg_file(load):
    study = load(text(arms(new=r"{registry: {HKLM\A\Level: 'dword:00000010'}}")))
    assert list(study.arms["new"].registry.values()) == [16]


@pytest.mark.parametrize(
    ("study", "reason"),
    [
        (text(arms(new="{expect: {device.nvme.scheduler: none}}")), "no proof has it"),
        (text(rest="margin: 0.03\n"), "margin: 0.03 may mean 0.03% or 3%"),
        (text(rest="tolerance: 0.1\n"), "tolerance: 0.1 may mean 0.1% or 10%"),
        (text(workloads=workloads(mix="{read: [0, 1.0]}")), "workloads.mix.read: 1 may mean 1% or 100%"),
        (text(workloads=workloads(one="{read: 1%}", some="{read: [1, 50]}")), None),
        (text(workloads=workloads(a="{kind: command, command: 'x && y; z'}")), "a: bash can go on"),
        (text(workloads=workloads(a="{kind: command, command: x, setup: 'x && y; z'}")), "a: bash can go on"),
        (text(workloads=workloads(a="{kind: command, command: 'x && y; z', figure: {regex: (.)}}")), None),
        *(
            (text(workloads=workloads(a=f"{{kind: command, {stated}}}")), reason)
            for stated, reason in [
                ("command: [sh, -c, 'x | y']", "a: a shell that the list"),
                ("command: x, setup: [/bin/bash, -lc, 'x; y']", "a: a shell that the list"),
                ("command: [bash, -c, 'set -eo pipefail; x | y']", None),
                ("command: [sh, -c, 'x \"a|b\"']", None),
                ("command: [sh, -c, 'x | y'], figure: {regex: (.)}", None),
                ("command: [sh, -c, 'x || exit 1']", None),
                (r"command: x, figure: {regex: 'Requests\/sec:\s+(\S+)'}", None),
                (r"command: x, figure: {regex: 'latency=\S+ tps=(\S+)'}", None),
                ("command: x, figure: {name: ops, better: higher}", "a: without `regex`"),
                ("command: x, figure: {better: higher}", "a: without `regex`"),
                ("command: x, figure: {name: seconds, better: higher}", None),
                (r"command: x, figure: {regex: 'took (\S+) ms'}", "seems to find a time"),
                (r"command: x, figure: {regex: 'Latency:\s+([\d.]+)'}", "seems to find a time"),
                (r"command: x, figure: {regex: '([\d.]+)\s*ns/op'}", "seems to find a time"),
                (r"command: x, figure: {regex: 'took (\S+) ms', unit: ms}", None),
                (r"command: x, figure: {regex: 'took (\S+) ms', better: higher}", None),
                (r"command: x, figure: {regex: 'elapsed.*ops=(\d+) ms='}", None),
                (r"command: x, figure: {regex: '(\d+) h/s'}", None),
            ]
        ),
        (text(rest="margin: 0.1%\ntolerance: 0.5\n"), None),
    ],
)
def test_what_could_only_mislead_is_not_run(plan, study, reason):
    assert [reason in each for each in plan(study).unrunnable] == ([True] if reason else [])


@pytest.mark.parametrize(("name", "refusals"), [("latency", 0), ("boot-time", 0), ("throughput", 1)])
def test_a_workloads_name_may_say_that_its_figure_is_a_time(plan, name, refusals):
    load = r"{kind: command, command: x, figure: {regex: 'took (\S+) ms'}}"
    planned = plan(text(workloads=workloads(**{name: load})))
    assert ["seems to find a time" in each for each in planned.unrunnable] == [True] * refusals
    assert refusals or planned.record.cells[0].better == "lower"


@pytest.mark.parametrize(("metric", "refusals"), [("lat_p99_ns", 1), ("lat_mean_ns", 0)])
def test_a_score_of_percentiles_cannot_run(plan, metric, refusals):
    load = f"{{queue_depth: [1, 2], score: {{queue_depth: [1, 2]}}, metric: {metric}}}"
    found = plan(text(workloads=workloads(a=load))).unrunnable
    assert ["cannot be averaged" in each for each in found] == [True] * refusals


@pytest.mark.parametrize("name", [".DS_Store", "._bench"])
@pytest.mark.parametrize("is_program", [False, True])
def test_a_file_that_the_seal_would_drop_is_refused(plan, tmp_path, name, is_program):
    (tmp_path / name).write_text("true")
    files, programs = ("", name) if is_program else (name, "")
    load = workloads(a=f"{{kind: command, command: x, files: [{files}]}}")
    [reason] = plan(text(arms(new=f"{{programs: [{programs}]}}"), workloads=load)).unrunnable
    assert f"{name} has the name of a file browser's litter" in reason


def test_a_file_cannot_have_the_name_of_an_arms_program(plan, tmp_path):
    (tmp_path / "bench").write_text("true")
    load = workloads(a="{kind: command, command: ./bench, files: [bench]}")
    [reason] = plan(text(arms(new="{programs: [bench]}"), workloads=load)).unrunnable
    assert "its file bench has the name of an arm's program" in reason
