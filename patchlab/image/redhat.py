"""What Packer needs for an image of Red Hat's family: the operator's ISO, and a disc with the kickstart."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from patchlab.image import identity
from patchlab.image.kinds import PACKER, ImageKind, Settings
from patchlab_analysis.errors import InputError

_SHARED = ("usr/local/lib/patchlab/identity.sh", "etc/systemd/system/patchlab-identity.service")


@contextmanager
def prepared(kind: ImageKind, firmware: str, folder: Path) -> Iterator[Settings]:
    (folder / "install.iso").symlink_to(kind.media())
    identity.make_key(folder / "build-key")
    key = (folder / "build-key.pub").read_text(encoding="ascii").strip()
    (folder / "ks.cfg").write_text(kickstart(kind, key), encoding="utf-8")
    identity.write_disc(folder / "kickstart.iso", {"ks.cfg": folder / "ks.cfg"}, label="OEMDRV")
    yield {}


def kickstart(kind: ImageKind, build_key: str) -> str:
    packages = kind.settings.get("packages", [])
    for package in packages:
        if not re.fullmatch(r"@?\w[\w.+-]*", package):
            raise InputError(f"image {kind.name}: {package!r} is not a package's name.")
    files = {name: (PACKER / "linux/files" / name).read_text(encoding="utf-8") for name in _SHARED}
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    template = environment.from_string((kind.templates / "ks.cfg.j2").read_text(encoding="utf-8"))
    return template.render(build_key=build_key, packages=packages, files=files)
