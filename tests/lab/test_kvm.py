import pytest

from patchlab import kvm


@pytest.mark.parametrize(
    ("flags", "device", "accelerator"),
    [
        ("fpu vmx", True, "kvm"),
        ("svm fpu", True, "kvm"),
        ("fpu svm", False, "tcg"),
        ("fpu hypervisor svm_lock", True, "tcg"),
    ],
)
def test_kvm_needs_both_the_device_and_the_hardware(tmp_path, monkeypatch, flags, device, accelerator):
    monkeypatch.setattr(kvm, "DEVICE", tmp_path / "kvm")
    monkeypatch.setattr(kvm, "CPUINFO", tmp_path / "cpuinfo")
    kvm.CPUINFO.write_text(f"flags\t\t: {flags}\n")
    if device:
        kvm.DEVICE.touch()
    assert kvm.accelerator() == accelerator
