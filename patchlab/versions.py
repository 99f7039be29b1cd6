"""The versions of everything on the controller that shapes a run."""

import hashlib
import platform
from importlib import metadata
from pathlib import Path

import patchlab_analysis
from patchlab import __version__, paths
from patchlab.processes import output_of
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.stats import METHOD

SCHEDULE = 3  # For new runs: a key of `run.schedule.SCHEDULES`.
_LIBRARIES = ("ansible", "ansible-core", "numpy", "scipy")


def controller() -> dict[str, str]:
    versions = {
        "patchlab": __version__,
        "commit": commit(),
        "method": str(METHOD),
        "schedule": str(SCHEDULE),
        "planner": planner(),
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in _LIBRARIES},
        "roles": digest(paths.BUNDLE / "ansible"),
        "templates": digest(paths.BUNDLE / "jobs" / "templates"),
        "traces": digest(paths.BUNDLE / "jobs" / "traces"),
    }
    if qemu := output_of("qemu-system-x86_64", "--version"):
        versions["qemu"] = qemu.splitlines()[0].removeprefix("QEMU emulator version ")
    return versions


def planner() -> str:
    """It changes with any code or bundled data that could change a plan."""
    code = [Path(file).parent for file in (__file__, patchlab_analysis.__file__)]
    digests = map(digest, [*code, paths.BUNDLE / "jobs", paths.BUNDLE / "packer"])
    return f"sha256:{hashlib.sha256(''.join(digests).encode()).hexdigest()}"


def digest(folder: Path) -> str:
    """The same for a checkout and for an installed package: it leaves out what Python and linters add."""
    files = {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}
    lines = (
        f"{sha256_of(file)} {name}\n"
        for name, file in sorted(files.items())
        if not any(part.startswith((".", "__pycache__")) for part in name.parts)
    )
    return f"sha256:{hashlib.sha256(''.join(lines).encode()).hexdigest()}"


def commit() -> str:
    """From git in a checkout, else as the build recorded it."""
    if (paths.BUNDLE / ".git").exists():
        described = output_of(
            "git", "-C", paths.BUNDLE, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"
        )
        return described or "unknown"
    recorded = Path(__file__).with_name("commit.txt")
    return recorded.read_text(encoding="utf-8").strip() if recorded.exists() else "unknown"
