"""Lab folders with an operator's settings, and small images that are already in the cache."""

import hashlib
import subprocess
from pathlib import Path

from patchlab import image
from patchlab_analysis.disk import sha256_of

BUNDLED = image.catalogue()
WINDOWS = [(name, it) for name, kind in BUNDLED.items() if kind.os == "windows" for it in kind.firmwares]


def settle(name, text):
    Path("images").mkdir(exist_ok=True)
    file = Path(f"images/{name}.pkrvars.hcl")
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def supply_media(name, more=""):
    Path("media.iso").write_bytes(content := bytes(2**16))
    settle(name, f'iso = "media.iso"\niso_sha256 = "{hashlib.sha256(content).hexdigest()}"\n{more}')
    return image.find(name)


def publish(name, firmware="bios", table="gpt"):
    """A partitioned disk of 4 MiB, with room to grow to 16."""
    built = image.cached(name, firmware)
    built.folder.mkdir(parents=True)
    script = f"""
        truncate --size=4M seed.raw
        printf 'label: {table}\\n,1M\\n' | PATH=$PATH:/sbin sfdisk --quiet seed.raw
        truncate --size=16M seed.raw
        qemu-img convert -O qcow2 seed.raw disk.qcow2"""
    subprocess.run(["sh", "-ec", script], cwd=built.folder, check=True)
    manifest = image.Manifest(
        name=name, inputs="", sha256=sha256_of(built.disk), built=0, packer="", packages={}
    )
    built.manifest_file.write_text(manifest.model_dump_json())
    return built


def unpack_disc(disc, folder):
    """By its Joliet names, which are those that Windows sees."""
    command = ["xorriso", "-read_fs", "norock", "-osirrox", "on", "-indev", disc, "-extract", "/", folder]
    subprocess.run(command, check=True, capture_output=True)
    return folder
