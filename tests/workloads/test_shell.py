"""Which lines hide a failure, with bash itself as the judge."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchlab.platforms import DEBIAN
from patchlab.workloads.shell import doubts, forgets_background, overlooks_failure, waits_blindly

STEPS = [
    *("STEP", "STEP | cat", "STEP # a && b", "STEP && true", "true &&\n  STEP && true"),
    *("STEP test && true", "STEP --until 5 && true", "STEP && { false || true; } | cat"),
    *("{ STEP && true; }", "(STEP && true)", "(STEP && true; true)", "x=$(STEP && pwd)"),
    "f() { STEP && true; }; f",
    *("STEP <<< word && true", "STEP <<<word && true", "STEP $((1<<k)) && true"),
    "if true; then STEP && true; else true; fi",
    "if false; then true; elif true && true; then STEP && true; else true; fi",
    "if true; then if true; then STEP && true; true; fi; else true; fi",
    "if false; then true; else if true\nthen STEP && true\nelse true\nfi; fi",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=3))
def test_a_line_is_refused_if_and_only_if_bash_hides_a_failure(steps):
    def line(failing):
        return "\n".join(step.replace("STEP", str(at != failing).lower()) for at, step in enumerate(steps))

    statuses = [subprocess.run(DEBIAN.strict_shell(line(at))).returncode for at in range(len(steps))]
    assert overlooks_failure(line(None)) == (0 in statuses)


@pytest.mark.parametrize(
    "line",
    [
        "cd build && make || exit; make test",
        "[ -f out ] && rm out; ./bench",
        "[[ -f a && -f b && -f c ]] && rm a; ./bench",
        "((n > 2)) && sync; ./bench",
        "if a && b; then c; fi; d",
        "if a; then b && c; fi",
        "awk 'a && b; c' in; ./bench",
        'echo "a \\" && b"; ./bench',
        "cat >a.c <<'END'\nif (a) b = a && c;\nEND\ncc a.c",
        "x=$((a && b)); ./bench",
    ],
)
def test_a_line_that_means_to_go_on_is_not_refused(line):
    assert not overlooks_failure(line)


@pytest.mark.parametrize(
    "line", ["for i in 1 2; do ./bench && sync; done", "test -d x && ./bench && sync; rm x"]
)
def test_loops_and_guarded_steps_hide_failures_too(line):
    assert overlooks_failure(line)


@pytest.mark.parametrize(
    "line",
    [
        "false & true & wait",
        "for i in 1 2; do false & done; wait # for all",
        "(false & wait); true",
        "false & wait >/dev/null || exit",
        "false & wait 2>/dev/null",
        "false & a=$!; true & wait $a $!",
        'false & p=($!); true & p+=($!); wait "${p[@]}"',
        "false & true & wait $(jobs -p)",
        "false & a=$!; true & b=$!; wait $a; wait $b",
        'false & p=($!); for a in "${p[@]}"; do wait "$a" 2>/dev/null; done',
        "false & wait ${!}",
        'for b in false true; do $b & pids+=" $!"; done; wait $pids',
        'for b in false true; do $b & pids="$pids $!"; done; wait ${pids}',
        'for b in true false; do $b & pids="$pids $!"; done; for pid in $pids; do wait $pid; done',
        "false & p=($!); true & p+=($!); wait ${p[*]}",
        "false & p=($!); true & p+=($!); wait ${p[0]}",
        "true & { sleep 1; false; } & wait -n",
        "false & time wait",
        "false & wait -f $!",
        "echo wait; echo 'a; wait'; wait_s=1; false",
    ],
)
def test_waiting_is_refused_if_and_only_if_it_hides_a_failure(line):
    assert waits_blindly(line) == (subprocess.run(DEBIAN.strict_shell(line)).returncode == 0)


@pytest.mark.parametrize(("line", "count"), [("a & wait", 1), ("a & b; kill $!; wait || true", 0)])
def test_a_timed_command_may_say_that_its_background_may_fail(bench, line, count):
    assert len(bench.parse({"kind": "command", "command": line}).doubts("w")) == count


@pytest.mark.parametrize(
    "line",
    [
        "false & true",
        "true & false &",
        "false >/dev/null 2>&1 & echo 'wait'",
        "for i in 1 2; do false & done # wait",
        '"false"& ./wait.sh || true',
        "(false &); true",
        "false & true; wait $!",
        "false & true & true; wait $!",
        'false & a="$!"; true & b=${!}; wait $a; wait $b',
        "false & sleep 1; kill $!",
        "false & sleep 1; /bin/kill $!",
        "false & a=$!; trap 'kill $a' EXIT; sleep 1",
        "sleep 9 & false & wait $!; kill %1",
        "false $(( (1 + 2) & 3 ))",
        "false 2>&1",
        "false &>/dev/null",
        "true |& false",
        "true && false",
        "echo 'a & b' a\\&b $((1 << 2 & 3)); false",
        "cat <<END\na & b\nEND\nfalse",
    ],
)
def test_a_background_step_is_refused_if_and_only_if_nothing_would_see_it_fail(line):
    assert forgets_background(line) == (subprocess.run(DEBIAN.strict_shell(line)).returncode == 0)


@pytest.mark.parametrize(
    ("stated", "count"),
    [
        ({"command": "./a & ./b"}, 1),
        ({"command": "./a & ./b", "figure": {"regex": "(.)"}}, 0),
        ({"command": "./client", "setup": "./server &"}, 0),
        ({"command": "& 'C:\\a.exe'; $x = & b\n& c | & d; if ($x) { & e }"}, 0),
    ],
)
def test_only_a_timed_command_must_account_for_its_background(bench, stated, count):
    assert len(bench.parse({"kind": "command", **stated}).doubts("w")) == count


@pytest.mark.parametrize("flags", ["-c", "-ec"])
@pytest.mark.parametrize("first", ["", "set -x; ", "set -e; ", "set -euo pipefail\n"])
@pytest.mark.parametrize("line", ["false | cat", "false; true", "false & true & wait", "false && true; true"])
def test_a_shell_in_a_list_of_words_is_refused_if_it_hides_a_failure(flags, first, line):
    words = ["bash", flags, first + line]
    hides = subprocess.run(words, capture_output=True).returncode == 0
    assert bool(list(doubts(words, is_timed=True))) == hides
