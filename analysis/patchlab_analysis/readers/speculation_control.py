"""The settings that `Get-SpeculationControlSettings` lists, as text or through `ConvertTo-Json`."""

import re

from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.patterns import short_lines
from patchlab_analysis.results import Result, Scalar

MARK = re.compile(r'BTIHardwarePresent"?\s*+:|Speculation control settings for CVE-')
SETTING = re.compile(r'"?([A-Z][A-Za-z0-9]+)"? *: *"?(\w*)"?,?')
FIRST = "BTIHardwarePresent"
ALWAYS = ("BTIWindowsSupportEnabled", "KVAShadowRequired", "KVAShadowWindowsSupportEnabled")
# The prose comes first, so a topic without its setting shows that the list was cut.
TOPICS = {
    "CVE-2018-3639": "SSBDWindowsSupportEnabledSystemWide",
    "CVE-2018-3620": "L1TFWindowsSupportEnabled",
    "settings for MDS": "MDSWindowsSupportEnabled",
}
WORDS: dict[str, Scalar] = {"true": True, "false": False, "null": None, "": None}


def parse(text: str, source: str) -> list[Result]:
    lists = _lists(text)
    required = [*ALWAYS, *(name for topic, name in TOPICS.items() if topic in text)]
    for settings in lists or [{}]:
        if missing := next((name for name in required if name not in settings), None):
            raise ContentError(f"the speculation control output is truncated: {missing} is missing")
        if unclear := next((name for name in ALWAYS if not isinstance(settings[name], bool)), None):
            raise ContentError(f"the speculation control output is truncated: {unclear} is not True or False")
    return [Result("speculation-control", "speculation-control", None, source, {}, None, s) for s in lists]


def _lists(text: str) -> list[dict[str, Scalar]]:
    lists: list[dict[str, Scalar]] = []
    for match in filter(None, map(SETTING.fullmatch, short_lines(text))):
        name, word = match[1], match[2].lower()
        if word not in WORDS and ("true".startswith(word) or "false".startswith(word)):
            raise ContentError(f"the speculation control output is truncated at {quoted(match[0])}")
        if name == FIRST and (not lists or FIRST in lists[-1]):
            lists.append({})
        if lists:
            lists[-1][name] = WORDS.get(word, match[2])
    return lists
