"""From a file's bytes to text."""

import codecs
import re
from pathlib import Path

from patchlab_analysis.errors import InputError

SIZE_LIMIT = 64 * 2**20
COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")


def load_text(path: Path) -> str:
    """The file's text with plain newlines, whichever shell or editor saved it."""
    text = _decode(_load_bytes(path))
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = COLOUR.sub("", text)
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    return text


def _load_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        if size <= SIZE_LIMIT:
            with path.open("rb") as file:
                data = file.read(size or SIZE_LIMIT + 1)  # A pipe states no size.
            size = len(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if size > SIZE_LIMIT:
        raise InputError(f"{path}: the file is larger than the limit of {SIZE_LIMIT >> 20} MiB")
    return data


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if data[1:4:2] == b"\0\0":  # WinSAT writes UTF-16 without a byte order mark.
        return data.decode("utf-16-le", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
