"""An SSH signature of the tag manifest, whose hashes lead to every other file."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from patchlab_analysis.archive.bag import SIGNATURE, TAG_MANIFEST
from patchlab_analysis.disk import atomic_write, flush
from patchlab_analysis.errors import InputError
from patchlab_analysis.readers.text import load_text
from patchlab_analysis.records.folder import Archive

NAMESPACE = "patchlab-archive"  # So that what the key signed for another purpose cannot stand in.
_OPTIONS = r"(?i:cert-authority|namespaces=|valid-after=|valid-before=).*"
_SIGNER = re.compile(rf'("[^"]*"|\S+)(\s+{_OPTIONS})?\s+(sk-)?(ssh|ecdsa)-\S+\s+AAAA')


class BadSignatureError(InputError):
    """The signature does not fit the archive, or is not from an allowed signer."""


@dataclass(frozen=True)
class Signer:
    fingerprint: str
    name: str | None = None  # From the auditor's allowed signers. Without them, nobody is named.


def sign(archive: Archive, key: Path) -> Signer:
    """Signing again with the same key changes nothing. Another key's signature is never replaced."""
    with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
        copy = Path(shutil.copy(archive.root / TAG_MANIFEST, private))
        done = subprocess.run(
            [_program(), "-q", "-Y", "sign", "-n", NAMESPACE, "-f", key, copy],
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise InputError(f"{key}: ssh-keygen cannot sign with it: {' '.join(done.stderr.split())}")
        made, signature = Path(f"{copy}.sig"), archive.root / SIGNATURE
        signer = _whose(archive, made)
        if not signature.exists():
            with atomic_write(signature) as partial:
                partial.write_bytes(made.read_bytes())
            flush(archive.root)
        elif (other := _whose(archive, signature)) != signer:
            raise InputError(f"{signature}: signed already by {other.fingerprint}. Delete it to sign anew.")
    return signer


def check(archive: Archive, allowed: str | None) -> Signer | None:
    """With `allowed`, the text of the auditor's allowed signers, one of them must have signed."""
    signature = archive.root / SIGNATURE
    if not signature.exists():
        if allowed is None:
            return None
        raise BadSignatureError("allowed signers were given, and the archive is not signed")
    signer = _whose(archive, signature)
    if allowed is None:
        return signer
    with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
        signers = Path(private) / "allowed_signers"
        # One line at a time: `find-principals` stops at a key's first line, which may be for another purpose.
        for line in allowed.splitlines():
            signers.write_text(f"{line}\n", encoding="utf-8")
            for name in _ask(archive, signature, "find-principals", "-f", signers).splitlines():
                if _ask(archive, signature, "verify", "-n", NAMESPACE, "-f", signers, "-I", name):
                    return Signer(signer.fingerprint, name)
    raise BadSignatureError(f"it is signed by {signer.fingerprint}, which the allowed signers do not allow")


def read_allowed(file: Path, archive: Archive) -> str:
    if file.resolve().is_relative_to(archive.root.resolve()):
        raise InputError(f"{file}: is part of the archive, so it proves nothing. Give your own list.")
    kept = []
    for number, line in enumerate(map(str.strip, load_text(file).split("\n")), 1):
        if line and not line.startswith("#"):
            if not _SIGNER.match(line):
                form = "write a name without spaces, then a public key: NAME ssh-ed25519 AAAA..."
                raise InputError(f"{file}:{number}: {form}")
            kept.append(line)
    return "\n".join(kept)


def _whose(archive: Archive, signature: Path) -> Signer:
    said = _ask(archive, signature, "check-novalidate", "-n", NAMESPACE)
    if not (fingerprint := re.search(r"SHA256:\S+", said)):
        raise BadSignatureError(f"{SIGNATURE} does not fit {TAG_MANIFEST}: one of them changed after signing")
    return Signer(fingerprint[0])


def _ask(archive: Archive, signature: Path, action: str, *options: str | Path) -> str:
    """What ssh-keygen prints, or nothing if it objects."""
    with (archive.root / TAG_MANIFEST).open("rb") as signed:
        command = [_program(), "-Y", action, "-s", signature, *options]
        done = subprocess.run(command, stdin=signed, capture_output=True, text=True, errors="replace")
    return "" if done.returncode else done.stdout


def _program() -> str:
    if not (found := shutil.which("ssh-keygen")):
        raise OSError("signatures need ssh-keygen, of OpenSSH 8.2 or later (Debian: openssh-client)")
    return found
