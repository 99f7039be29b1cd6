"""Failed steps that `bash -eo pipefail` does not stop at."""

import re
from collections.abc import Iterator

# A here-document, an escaped character, a quotation or a comment.
_NOT_CODE = re.compile(
    r"""(?<!<)<<-?[ \t]*['"]?([A-Za-z]\w*)\b.*?(?:^\t*\1$|\Z)|\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*""",
    re.DOTALL | re.MULTILINE,
)
_SHIFT = re.compile(r"(\(\([^()]*)<<")
_INNERMOST = re.compile(r"([({])([^(){}]*)[)}]")
_BRACKETED_TEST = re.compile(r"\(\([^()]*\)\)|\[\[[^\[\]]*\]\]")
_DEEPEST = 10
_START = r"\s*(?:(?:then|else|do|!)\s+)*"
_CONDITION = re.compile(rf"{_START}(?:if|elif|while|until)\s")
_IF = re.compile(rf"((?:^|[;\n&|({{]){_START})if\s")
_NEXT_BRANCH = re.compile(r"[;\n]\s*el(?:se\s|(?=if\s))")
_FI = re.compile(r"[;\n]\s*fi\b")
_TEST = re.compile(rf"{_START}(?:test|\[\[?)\s")
_WAIT = re.compile(
    rf"(?:^|[;\n&|({{]){_START}(?:time\s+)?wait(?![^\s;&|)])([^;\n&|)<>]*)(\|\|\s*(?:true|:))?"
)
_GROWN = re.compile(r"""\b(\w+)(?:\+=|="[^"]*\$\{?\1\b)""")  # A list, as in pids="$pids $!".
# Where a step begins, `&` is PowerShell's call operator.
_BACKGROUND = re.compile(r"[^\s;&|<>({=][ \t]*&(?![&>])")
_ASKS_AFTER = re.compile(r"(?:(?<![\w./-])|(?<=bin/))(?:wait|kill|pkill|killall|trap)(?![\w./=-])")

_GOES_ON = (
    "bash can go on after a failure before `&&` if another step follows, so a crash could pass for "
    "speed. End that step with `|| exit`, or with `|| true` if it may fail."
)
_WAITS = (
    "`wait` tells of a failure only if it names one process, so a crash could pass for speed. "
    "Write `./bench & a=$!; ./bench & b=$!; wait $a; wait $b`, or `wait || true` if they may fail."
)
_FORGETS = (
    "nothing waits for a step before `&`, so its time does not count, and a crash could pass for speed. "
    "For each, write `./a & a=$!`, and later `wait $a`, or `kill $a` if it should end with the rest."
)
_LENIENT = (
    "a shell that the list of words starts goes on after a failed step, so a crash could pass for speed. "
    "Give the line by itself, in place of the list, or give it to bash after `set -eo pipefail;`."
)


def doubts(command: str | list[str] | None, *, is_timed: bool) -> Iterator[str]:
    """Of a timed command, or else of a `setup`, which may leave a server running."""
    match command:
        case [shell, flags, line, *_] if re.fullmatch(r"(\S*/)?(ba|da)?sh -[a-z]*c", f"{shell} {flags}"):
            yield from [_LENIENT] if _is_lenient(flags, line) else doubts(line, is_timed=is_timed)
        case str():
            checks = {_GOES_ON: overlooks_failure, _WAITS: waits_blindly}
            checks |= {_FORGETS: forgets_background} if is_timed else {}
            yield from (why for why, hides in checks.items() if hides(command))


def _code(line: str) -> str:
    """With a word in place of each quotation. An `@` stays, since it may stand for several words."""
    return _NOT_CODE.sub(lambda text: "a" + "@" * ("@" in text[0]) if text[0][0] in "'\"" else " ", line)


def has_steps(line: str) -> bool:
    return bool(re.search(r"[\n;|]", line.strip()))


def _is_lenient(flags: str, line: str) -> bool:
    """As in `[sh, -c, "./bench | tee log"]`."""
    code = _code(line).strip().rstrip(";")
    stops = "e" in flags or re.search(r"\bset [^;\n]*(-[a-z]*e|-o errexit)", code)
    has_pipe = re.search(r"(?<!\|)\|(?!\|)", code)
    return bool(re.search(r"[;\n]", code) and not stops) or bool(has_pipe and "o pipefail" not in code)


def forgets_background(line: str) -> bool:
    """As in `./a & ./b`. A `kill` counts as a `wait` does, since it fails if its process has crashed."""
    code = re.sub(r"\(\(.*?\)\)", "a", _code(_SHIFT.sub(r"\1", line)))
    started, named = len(_BACKGROUND.findall(code)), len(re.findall(r"\$\{?!|\s%\d\b", line))
    return 0 < named < started or bool(started and not _ASKS_AFTER.search(code))


def waits_blindly(line: str) -> bool:
    """As in `./a & ./b & wait`. Without a process, `wait` succeeds. Of several, it tells only of the last."""
    waits = _WAIT.findall(_code(line))
    awaited = (re.sub(r"\s\d$|\s-[a-z]\b", "", each) for each, may_fail in waits if not may_fail)
    several = "|".join([r"[@*]|\$\(", *(rf"\$\{{?{name}\b(?!\[)" for name in _GROWN.findall(line))])
    return any(len(each.split()) != 1 or re.search(several, each) for each in awaited)


def overlooks_failure(line: str) -> bool:
    """As in `./bench && echo ok; rm out`."""
    followed: list[str] = []

    def last_step(code: str) -> str:
        steps = [step for step in re.split(r"[;\n]", code) if step.strip() not in ("", "esac")]
        followed.extend(steps[:-1])
        return "".join(steps[-1:])

    def as_one_step(group: re.Match[str]) -> str:
        """A subshell or a function fails as one command does, and plain braces do not."""
        ends = [last_step(branch) for branch in _NEXT_BRANCH.split(group[2])]
        return "a&&b" if any(map(_goes_on, ends)) and group[1] == "{" else "a"

    code = re.sub(r"(&&|\|)\s+", r"\1", _NOT_CODE.sub(" ", _SHIFT.sub(r"\1", line)))
    code = re.sub(r"\(\)\s*\{", "(", _BRACKETED_TEST.sub("test a", code))
    code = _FI.sub("}", _IF.sub(r"\1{if ", code))
    for _ in range(_DEEPEST):
        code = _INNERMOST.sub(as_one_step, code)
    last_step(code)
    return any(map(_goes_on, followed))


def _goes_on(step: str) -> bool:
    """After a failure that was not meant. A test is meant to fail, and `||` says what follows."""
    *earlier, last = step.split("&&")
    return not (_CONDITION.match(step) or "||" in last or all(map(_TEST.match, earlier)))
