"""A small C program, into which a slow function can be planted."""

import subprocess

SOURCE = """
#include <stdio.h>
static volatile unsigned long sink;
__attribute__((noinline)) void usual(void) {{ for (long i = 0; i < {work}; i++) sink += i; }}
__attribute__((noinline)) void planted(void) {{ for (long i = 0; i < {work} * {slowness}; i++) sink ^= i; }}
int main(void) {{ usual(); planted(); return puts("{label}") < 0; }}
"""
BUILD = "gcc -O1 -fno-omit-frame-pointer probe.c -o"


def source(label, slowness=0, work=30_000_000):
    return SOURCE.format(label=label, slowness=slowness, work=work)


def built(folder, *arguments, **named):
    folder.mkdir(parents=True)
    (folder / "probe.c").write_text(source(*arguments, **named))
    subprocess.run([*BUILD.split(), "probe"], cwd=folder, check=True)
    return folder / "probe"


def history(folder, sources):
    """A repository with a commit for each text. Gives their hashes."""

    def git(*arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    folder.mkdir()
    git("init")
    for number, text in enumerate(sources):
        (folder / "probe.c").write_text(text)
        git("add", "probe.c")
        git("commit", "-m", f"Change {number}")
    return git("rev-list", "--reverse", "HEAD").split()
