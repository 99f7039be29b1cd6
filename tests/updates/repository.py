"""A real Debian repository, signed by gpg and served on the loopback address.

with served(folder) as url, Signer(home) as signer:
    repository = Repository(folder, url, signer)
    repository.publish(package("hdparm", "9.66", Depends="libc6 (>= 2.34)"))
    settings = {"debian": [repository.source]}
"""

import hashlib
import lzma
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def served(folder):
    return serving(partial(Files, directory=folder))


class Signer:
    def __init__(self, home):
        self.home, self.keyring = home, home / "archive.gpg"

    def __enter__(self):
        self.home.chmod(0o700)
        self.gpg("--passphrase", "", "--quick-generate-key", "Test archive", "ed25519", "sign", "never")
        self.keyring.write_bytes(self.gpg("--export"))
        return self

    def __exit__(self, *_):
        subprocess.run(["gpgconf", "--homedir", self.home, "--kill", "gpg-agent"], check=True)

    def gpg(self, *arguments, given=b""):
        command = ["gpg", "--homedir", self.home, "--batch", *arguments]
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def package(name, version, files=None, **fields):
    """With `files`, a text or a program for each path, it is a real .deb. Else it only downloads."""
    control = {"Package": name, "Version": version, "Architecture": "amd64", "Maintainer": "Nobody"}
    control |= {key.replace("_", "-"): value for key, value in fields.items()} | {"Description": "For tests"}
    text = "".join(f"{key}: {value}\n" for key, value in control.items())
    return f"{name}_{version.split(':')[-1]}.deb", text, _deb(text, files) if files else text.encode()


def _deb(control, files):
    with tempfile.TemporaryDirectory() as folder:
        root, deb = Path(folder, "root"), Path(folder, "built.deb")
        for name, text in (files | {"DEBIAN/control": control}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
            (root / name).chmod(0o755 if isinstance(text, bytes) else 0o644)
        subprocess.run(
            ["dpkg-deb", "--root-owner-group", "--build", root, deb], check=True, capture_output=True
        )
        return deb.read_bytes()


class Repository:
    def __init__(self, folder, url, signer):
        self.folder, self.signer, self.dist = folder, signer, folder / "dists" / "stable"
        self.source = {"url": url, "suite": "stable", "keyring": str(signer.keyring)}
        (self.dist / "main" / "binary-amd64").mkdir(parents=True)
        (folder / "pool").mkdir()
        self.publish()

    def publish(self, *packages, **fields):
        """The index then lists these packages alone. `fields` are for the Release file."""
        entries = []
        for name, control, content in packages:
            (self.folder / "pool" / name).write_bytes(content)
            sha256 = hashlib.sha256(content).hexdigest()
            entries.append(f"{control}Filename: pool/{name}\nSize: {len(content)}\nSHA256: {sha256}\n")
        plain = "\n".join(entries).encode()
        name, packed = "main/binary-amd64/Packages", lzma.compress(plain, preset=0)
        (self.dist / f"{name}.xz").write_bytes(packed)
        fields = {"Suite": "stable", "Date": formatdate(usegmt=True), "Components": "main"} | fields
        text = "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items()) + "SHA256:\n"
        for file, content in ((name, plain), (f"{name}.xz", packed)):
            text += f" {hashlib.sha256(content).hexdigest()} {len(content)} {file}\n"
        self.release = text.encode()
        (self.dist / "InRelease").write_bytes(self.signer.gpg("--clearsign", given=self.release))
