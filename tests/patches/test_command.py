"""`patchlab patch`, and the cache behind it."""

import hashlib
import http.server
import json
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from patchlab.cli import main
from patchlab.patches import cache, catalogue
from patchlab.patches.model import Patch
from patchlab_analysis.errors import InputError
from tests.patches.packages import deb, entry


def patch(*arguments, status=0):
    done = CliRunner().invoke(main, ["patch", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def is_cached(name):
    return next(row["cached"] for row in json.loads(patch("list", "--json")) if row["name"] == name)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves the test's folder, as the only mirror in apt's settings."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    url = f"http://127.0.0.1:{server.server_port}"
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] {url} ./\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}"; Dir::State "{tmp_path}"; Dir::Cache "{tmp_path}";'
    )
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("PATCHLAB_MIRROR", raising=False)
    yield url
    server.shutdown()
    server.server_close()


def test_local_packages_become_an_entry(tmp_path, mirror):
    new, old = deb(tmp_path, "tool", "1:2.0~rc1"), deb(tmp_path, "tool", "1.10")
    image = deb(tmp_path, "linux-image-6.12.1+deb12-amd64", "1")
    assert "patches/fix.yml" in patch("add", "fix", new, image, "--before", old, "--description", "A: #1")
    added = catalogue.load()["fix"]
    assert (added.os, added.kernel, added.description) == ("linux", "6.12.1+deb12-amd64", "A: #1")
    assert (added.files[0].version, added.files[0].before.version) == ("1:2.0~rc1", "1.10")
    assert cache.path(added.files[0].sha256).read_bytes() == new.read_bytes()
    assert "stays as it is" in patch("add", "fix", new)
    assert "another patch's name" in patch("add", "fix", old, status=2)
    assert "stays as it is" in patch("add", "fix", new, "--before", old)
    other = deb(tmp_path, "tool", "1.11")
    assert "another patch's name" in patch("add", "fix", new, "--before", other, status=2)
    assert sha256(new) in patch("show", "fix")

    assert is_cached("fix")
    cache.path(sha256(old)).write_text("damaged")
    assert not is_cached("fix")
    assert "fix: tool_1.10.deb is not in the patch cache" in patch("fetch", "fix", status=2)


def test_a_bundled_entry_is_pinned_in_the_own_catalogue(tmp_path, monkeypatch):
    catalogue.save("KB1", Patch(os="windows", build=1, ubr=2, files=[{"name": "kb1.msu"}]))
    monkeypatch.setattr(catalogue, "BUNDLED", catalogue.OWN.rename(tmp_path / "bundled"))
    assert "not pinned" in patch("list")
    with pytest.raises(InputError, match=r"kb1\.msu has no SHA-256.*patchlab patch add"):
        cache.fill(catalogue.load()["KB1"])
    cache.fill(catalogue.load()["KB1"], withheld=True)

    (file := Path("kb1_0a1b (1).msu")).write_text("update")
    patch("add", "kb1", file)
    assert [(each.name, each.sha256) for each in catalogue.load()["KB1"].files] == [("kb1.msu", sha256(file))]
    file.write_text("another")
    assert "none of the entry's files" in patch("add", "KB1", file, status=2)


@pytest.mark.parametrize(
    ("name", "file", "text", "message"),
    [
        ("fix", "a.deb", "<html>", "cannot read it as a Debian package"),
        ("fix", "a.msu", "", "is empty"),
        ("fix", "a.msu", "update", "give --build and --ubr"),
        ("../fix", "tool_1.deb", None, "not a patch's name"),
    ],
)
def test_a_bad_file_or_name_pins_nothing(tmp_path, name, file, text, message):
    deb(tmp_path, "tool", "1") if text is None else Path(file).write_text(text)
    assert message in patch("add", name, file, status=2)
    assert not list(tmp_path.rglob("*.yml"))


def test_comments_are_not_overwritten(tmp_path):
    Path("patches").mkdir()
    text = "fix:  # Mine\n  os: linux\n  files: [{package: tool, version: 1}]\n"
    Path("patches/mine.yml").write_text(text)
    file = deb(tmp_path, "tool", "1")
    assert sha256(file) in patch("add", "fix", file, status=2)
    assert Path("patches/mine.yml").read_text() == text


def test_a_package_that_left_its_mirror_is_still_there(tmp_path, mirror):
    file = deb(tmp_path, "tool", "1+b1")
    catalogue.save("fix", entry({"package": "tool", "version": "1+b1", "url": file.name}))
    assert "only HTTPS is trusted" in patch("fetch", "fix", status=2)

    listed = f"Filename: {file.name}\nSize: {file.stat().st_size}\nSHA256: {sha256(file)}\n"
    Path("Packages").write_text(subprocess.check_output(["dpkg-deb", "--field", file], text=True) + listed)
    subprocess.run(["apt-get", "update"], check=True, capture_output=True)
    assert "pinned in patches/fix.yml" in patch("fetch", "fix")
    pinned = catalogue.load()["fix"]
    assert pinned.files[0].sha256 == sha256(file)

    shutil.rmtree("lists")  # The index no longer has it, but the pool does.
    cache.path(sha256(file)).write_text("damaged")
    cache.fill(pinned)
    content = file.read_bytes()
    file.unlink()
    cache.fill(pinned)
    assert [each.read_bytes() for each in cache.folder().iterdir()] == [content]


def test_a_download_with_another_hash_is_refused(mirror):
    Path("kb.msu").write_text("swapped")
    wanted = Patch(
        os="windows", files=[{"name": "kb.msu", "sha256": "0" * 64, "url": f"{mirror}/kb.msu?k=canary"}]
    )
    with pytest.raises(InputError, match=f"its SHA-256 is {sha256(Path('kb.msu'))}") as error:
        cache.fill(wanted)
    assert "canary" not in str(error.value)
    assert not list(cache.folder().iterdir())
