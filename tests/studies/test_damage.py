"""Whatever is typed in place of a value gives a plan or a located mistake, never a traceback."""

import random
import re
from dataclasses import replace

import pytest

from patchlab.config.yaml_file import write_yaml
from patchlab.paths import BUNDLE
from patchlab.plan.model import Plan
from patchlab.plan.text import describe
from patchlab.study.loader import load_study
from patchlab_analysis.errors import InputError
from tests.studies.helpers import drive, host

ODD = [None, "", "0", "-1", "1e9", "9" * 400, "nan", "inf", "x", "off", "a\0b", "\ud800", "{{ x }}", "100%"]
ODD += [[], {}, ["x"], [[]], [None], {"x": "y"}, "nvme", "ram", "1T", "0.0001"]
DISKS = {name: drive(name) for name in ("nvme", "nvme2", "sata", "hdd")}


class Typed:
    def __init__(self, value):
        self.plain = lambda: value


def damaged(node, generator):
    if not node.entries or generator.random() < 0.1:
        return Typed(generator.choice(ODD))
    key = generator.choice([*node.entries, *(["workloads"] * 5 if "baseline" in node.entries else [])])
    return replace(node, value=node.entries | {key: damaged(node.entries[key], generator)})


@pytest.mark.slow
@pytest.mark.parametrize("name", ["anandtech", "starwind", "toms"])
def test_damage(plan, name):
    source = load_study(BUNDLE / "jobs" / "studies" / f"{name}-2018-virtual.yml").source
    generator, messages = random.Random(name), []
    for _ in range(40):
        try:
            planned = plan(write_yaml(damaged(source, generator)), [host(disks=DISKS)])
        except InputError as error:
            messages.append(str(error))
        else:
            assert Plan.model_validate_json(planned.model_dump_json()).model_dump() == planned.model_dump()
            assert describe(planned, all_jobs=True).encode()
    assert 0 < len(messages) < 40
    assert all(re.match(r"study\.yml:\d+: ", message) for message in messages)
