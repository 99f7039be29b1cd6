"""Where a patch's file can be downloaded. Each download writes one file or raises OSError."""

import os
import re
import shutil
import subprocess
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from patchlab.patches.model import File
from patchlab.private import without_login
from patchlab.processes import output_of, tool_environment

_APT_HELPER = Path("/usr/lib/apt/apt-helper")


def of(file: File) -> Iterator[tuple[str, Callable[[Path], None]]]:
    """Each source's name for messages, and its download."""
    if file.url:
        urls, fetch = [file.url], download
        if "://" not in file.url:
            path = quote(unquote(file.url).lstrip("/"))
            urls, fetch = [f"{mirror.rstrip('/')}/{path}" for mirror in mirrors()], _from_mirror
        for url in urls:
            believable = file.sha256 or url.startswith(("https:", "file:"))
            yield without_login(url), partial(fetch, url, bool(file.sha256)) if believable else _refuse
    if file.package and not file.name.endswith(".rpm"):
        yield "apt", partial(_from_index, f"{file.package}={file.version}")


def mirrors() -> list[str]:
    listed = output_of("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)") or ""
    return list(dict.fromkeys([*os.environ.get("PATCHLAB_MIRROR", "").split(), *listed.split()]))


def _refuse(*_: object) -> None:
    raise OSError("without a SHA-256, only HTTPS is trusted")


class _StayingOnHttps(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **named: Any) -> urllib.request.Request | None:
        if (onward := super().redirect_request(*arguments, **named)) and onward.type != "https":
            _refuse()
        return onward


def download(url: str, pinned: bool, target: Path) -> None:
    opener = urllib.request.build_opener(*([] if pinned else [_StayingOnHttps]))
    try:
        with opener.open(url, timeout=60) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
            if getattr(source, "length", None):
                raise OSError("the download was cut short")
    except (HTTPException, ValueError) as error:
        # Its text may quote a password.
        raise OSError(type(error).__name__) from None


def _from_mirror(url: str, pinned: bool, target: Path) -> None:
    """By apt where there is one, since it knows this machine's proxies and credentials."""
    if not _APT_HELPER.exists() or urlsplit(url).scheme == "file" or urlsplit(url).password:
        return download(url, pinned, target)
    target.unlink(missing_ok=True)
    return _apt(target.parent, str(_APT_HELPER), "download-file", url, str(target))


def _from_index(wanted: str, target: Path) -> None:
    _apt(target.parent, "apt-get", "download", wanted)
    for file in target.parent.glob("*.deb"):
        shutil.copyfile(file, target)


def _apt(folder: Path, *argv: str) -> None:
    done = subprocess.run(
        argv, cwd=folder, env=tool_environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        errors = re.findall(r"^E: (?:Failed to fetch \S+ +)?(.*)", done.stderr, re.MULTILINE)
        raise OSError(without_login(errors[0]) if errors else f"exit status {done.returncode}")
