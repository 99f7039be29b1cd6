"""Whether QEMU can use KVM here."""

import os
import re
from pathlib import Path

DEVICE = Path("/dev/kvm")
CPUINFO = Path("/proc/cpuinfo")


def has_hardware() -> bool:
    """Some cloud machines offer /dev/kvm without VT-x or AMD-V. An ordinary guest never boots on that."""
    return DEVICE.exists() and bool(re.search(r"\b(vmx|svm)\b", CPUINFO.read_text()))


def accelerator() -> str:
    return "kvm" if has_hardware() and os.access(DEVICE, os.R_OK | os.W_OK) else "tcg"
