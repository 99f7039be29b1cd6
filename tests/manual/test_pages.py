"""What any page shows is there, and is accepted."""

import re
import shlex
from pathlib import Path

import click
import pytest
import yaml

from patchlab.cli import main
from patchlab.inventory import load_inventory
from patchlab.paths import BUNDLE
from patchlab.study.loader import load_study
from tests.manual.pages import PAGES

each_page = pytest.mark.parametrize("page", PAGES.values(), ids=str)
SOURCES = ("analysis", "ansible", "benchmarks", "jobs", "packer", "patchlab", "pipelines", "scripts", "tests")
# Up to a comment, a redirection, the next command, or a placeholder in place of the subcommand.
COMMAND = re.compile(
    r"(?:^|(?<=&& )|(?<=\) )|(?<=scripts/)|(?<=bin/))patchlab ([a-z-][^#<>|;&\n]*)", re.MULTILINE
)
NUMBERS = {"N": "2", "PERCENT": "5"}


def objection(line, whole):
    """The real parser's. A line may be a synopsis, and one that is not `whole` may only name the command."""
    words = [NUMBERS.get(word, word) for word in shlex.split(re.sub(r"[\[\]]|\.\.\.", "", line))]
    command = main
    try:
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            _, command, words = command.resolve_command(click.Context(command), words)
        command.make_context("patchlab", words)
    except click.MissingParameter as error:
        return error.format_message() if whole else None
    except click.UsageError as error:
        return None if "does not exist" in error.message else error.format_message()
    except click.exceptions.Exit:  # --help or --version
        pass
    return None


@pytest.mark.parametrize(
    "line", ["gates a", "gate", "gate a --tolerence 5", "patch lists", "image a --box b"]
)
def test_a_wrong_command_is_noticed(line):
    assert objection(line, whole=True)


@each_page
def test_every_command_is_accepted(page):
    texts = [(block.text, True) for block in page.blocks if block.info != "text"]
    texts += [(span, False) for span in page.spans]
    found = {line: objection(line, whole) for text, whole in texts for line in COMMAND.findall(text)}
    assert {line: why for line, why in found.items() if why} == {}


@each_page
def test_every_link_resolves(page):
    for link in page.links:
        name, _, anchor = link.partition("#")
        target = (page.path.parent / name).resolve() if name else page.path
        assert "://" in link or target.exists(), link
        assert "://" in link or not anchor or anchor in PAGES[target].anchors, link


def test_the_readme_leads_to_every_page():
    linked = {BUNDLE / link.partition("#")[0] for link in PAGES[BUNDLE / "README.md"].links}
    assert set(PAGES) - linked == {BUNDLE / "README.md"}


@each_page
def test_every_named_source_file_is_there(page):
    text = "\n".join([*page.spans, *(block.text for block in page.blocks)])
    named = re.findall(rf"(?<![\w/.-])(?:{'|'.join(SOURCES)})/[\w./*-]+", text)
    patterns = {re.sub(r"\b[A-Z]+\b", "*", name).rstrip("/") for name in named}
    assert [pattern for pattern in patterns if not any(BUNDLE.glob(pattern))] == []


def test_every_page_that_the_source_names_is_there():
    files = [file for folder in (*SOURCES, "inventories") for file in (BUNDLE / folder).rglob("*")]
    texts = (file.read_bytes() for file in files if file.is_file() and file.suffix != ".pyc")
    named = {name.decode() for text in texts for name in re.findall(rb"\bdocs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if BUNDLE / name not in PAGES] == []


def examples(*keys):
    """The YAML blocks that have one of these keys at their top. Any that is not YAML fails here."""
    return [
        pytest.param(block.text, id=str(page))
        for page in PAGES.values()
        for block in page.blocks
        if block.info == "yaml" and yaml.safe_load(block.text).keys() & keys
    ]


@pytest.mark.parametrize("text", examples("baseline", "extends"))
def test_every_whole_study_loads(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.yml").write_text(text)
    study = load_study(Path("example.yml"))
    assert study.baseline in study.arms


@pytest.mark.slow
@pytest.mark.parametrize("text", examples("test_hosts", "jenkins"))
def test_every_whole_inventory_loads(text, tmp_path):
    (tmp_path / "example.yml").write_text(text)
    assert "bench-1" in [host.name for host in load_inventory(str(tmp_path / "example.yml")).hosts]
