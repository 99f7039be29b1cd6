import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from patchlab.cli import main
from tests.readers.outputs import fio_json, job

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"


def patchlab_read(*arguments):
    return CliRunner().invoke(main, ["read", *map(str, arguments)])


def public_samples():
    manifest = SAMPLES / "manifest.json"
    entries = json.loads(manifest.read_text()) if manifest.exists() else []
    return [pytest.param(entry, id=entry["file"]) for entry in entries if entry["tool"] != "fio-series"]


def test_json(saved):
    first, second = json.loads(patchlab_read(saved(fio_json(job("b"), job("a"))), "--json").stdout)
    assert (first["name"], second["name"], first["tool"], first["tool_version"]) == ("b", "a", "fio", "3.33")
    assert (first["read_iops"], first["read_lat_mean_ns"]) == (1000, 511_000)
    assert (first["write_iops"], first["write_bytes_per_s"], first["write_lat_mean_ns"]) == (0, 0, None)
    assert first["percentiles_ns"]["read"]["99.9"] == 1_533_000


def test_text_has_units_and_no_control_characters(saved):
    output = " ".join(patchlab_read(saved(fio_json(job("a\x1b[2Jb")))).stdout.split())
    assert output.startswith("a?[2Jb (fio 3.33")
    assert "read_iops 1,000 IOPS read_bytes_per_s 3.906 MiB/s read_lat_mean_ns 511 us" in output


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("", "Is a directory")])
def test_one_bad_file_leaves_the_output_empty(saved, tmp_path, name, cause):
    result = patchlab_read(saved(fio_json()), tmp_path / name, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{tmp_path / name}: {cause}" in result.stderr


def test_a_pipe_is_read_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "patchlab", "read", "/dev/stdin"]
    done = subprocess.run(command, input=fio_json(), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "read_iops" in done.stdout
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "pydantic"}


@pytest.mark.parametrize("entry", public_samples())
def test_public_samples(entry):
    result = patchlab_read(SAMPLES / entry["file"], "--json")
    expected = dict(entry["expect"])
    if "error" in expected:
        assert result.exit_code == 2
        assert expected["error"].removeprefix("the run ") in result.stderr
        return
    workloads = json.loads(result.stdout)
    assert len(workloads) == expected.pop("workloads", 1)
    for key, value in expected.items():
        near = pytest.approx(value, rel=entry["rel_tol"]) if value and "rel_tol" in entry else value
        assert workloads[0][key] == near, key
