"""The one failure that `bash -eo pipefail` does not stop at."""

import re

# A here-document, an escaped character, a quotation or a comment.
_NOT_CODE = re.compile(
    r"""<<-?\s*['"]?(\w+)\b.*?^\s*\1$|\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|\(\([^\n]*?\)\)""",
    re.DOTALL | re.MULTILINE,
)
_CONDITION = re.compile(r"\b(?:if|elif|while|until)\s|(?:^|\s)(?:test|\[\[?)\s[^&]*&&[^&]*$")


def overlooks_failure(line: str) -> bool:
    """As in `./bench && echo ok; rm out`. A step that tests a condition, or has an `||`, means to go on."""
    code = re.sub(r"(&&|\|)\s+", r"\1", _NOT_CODE.sub(" ", line))
    steps = [step for step in re.split(r"[;\n]", code) if step.strip() not in ("", "fi", "}", ")", "esac")]
    return any("&&" in step and "||" not in step and not _CONDITION.search(step) for step in steps[:-1])
