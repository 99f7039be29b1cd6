"""Each guide is followed from top to bottom in one shell, as its reader would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from patchlab.paths import BUNDLE
from tests.manual.pages import DOCS, PAGES
from tests.pipelines import invented_lab
from tests.updates.repository import Repository, Signer, package, served

pytestmark = pytest.mark.slow


def script(blocks):
    for block in blocks:
        if block.file:
            yield f"mkdir -p {block.file.parent} && printf %s {shlex.quote(block.text)} >{block.file}"
        elif block.info == "sh":
            for line in block.text.splitlines():
                status = stated[1] if (stated := re.search(r"# exit (\d)", line)) else 0
                yield line
                yield f"[ $? = {status} ] || {{ echo Another exit status: {shlex.quote(line)}; exit 1; }}"


@pytest.fixture
def programs(tmp_path):
    """A folder that comes first on the reader's PATH."""
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def follow(programs, home):
    def follow(guide, edit=lambda text: text):
        commands = edit("\n".join(script(PAGES[DOCS / "guides" / f"{guide}.md"].blocks)))
        path = f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-c", commands],
            cwd=home,
            env=os.environ | {"PATH": path},
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return follow


def test_the_lab_engineer(follow, home):
    said = follow("lab-engineer")
    assert re.search(r"S3EUNX0J000000 +WILL BE ERASED", said)
    assert "no host was contacted" in said
    assert (home / "my-lab/runs/first/data/report/report.html").exists()
    assert (home / "my-lab/runs/first.tar.gz").exists()


def test_the_owner_of_the_patch_tuesday_job(follow, programs, home, tmp_path):
    invented_lab.install(programs)
    (tmp_path / "gpg").mkdir()
    with Signer(tmp_path / "gpg") as signer, served(tmp_path / "mirror") as url:
        mirror = Repository(tmp_path / "mirror", url, signer)
        mirror.publish(package("aa", "2"), package("openssl", "2"))
        said = follow(
            "patch-tuesday", partial(re.sub, r"(  - \{url: .*\n)+", f"  - {json.dumps(mirror.source)}\n")
        )
    assert "openssl_2 causes the regression" in said
    assert json.loads((home / "baseline.json").read_text())["accepted"] == ["aa_2"]
    assert (home / "patchlab-history/index.html").exists()


def test_the_auditor(follow, home):
    shutil.copytree(BUNDLE / "examples", home, dirs_exist_ok=True)
    said = follow("auditor")
    assert "Verified, and signed by patchlab-example." in said
    assert 'Good "patchlab-archive" signature' in said
    assert "WILL BE ERASED" in said
    assert (home / "patchlab-report/report.html").exists()


def test_the_reviewer(follow, home):
    said = follow("reviewer", lambda text: text.replace("=1g", "=4m").replace("runtime=30", "runtime=200ms"))
    assert re.search(r"reads +iops .* no interval +inconclusive", said)
    assert json.loads((home / "report/report.json").read_text())["comparisons"][0]["rounds"] == 3
    assert re.search(r"memory copy .* regressed", said)
