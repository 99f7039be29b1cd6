"""Power and the boot override, against what each make of BMC refuses."""

import pytest
from patchlab_bios import power, waiting
from patchlab_bios.bmc import Access, BiosRefusedError
from patchlab_bios.redfish import Redfish

from tests.bios import machines
from tests.bios.bmc import PASSWORD, USER, Bmc
from tests.bios.certificates import signed_by_a_plain_authority
from tests.bios.conftest import Clock

MAKES = ["dell", "idrac8", "idrac10", "hpe", "lenovo", "supermicro"]


@pytest.fixture
def switch(certificate, monkeypatch):
    monkeypatch.setattr(waiting, "time", Clock())

    def call(bmc, authority=certificate, **asked):
        given = dict.fromkeys(["cut", "shut_down", "network", "uefi", "up"], False)
        given |= {"timeout": 10, "shutdown_timeout": 10} | asked
        access = Access(bmc.address, USER, PASSWORD, True, str(authority), system="", timeout=60)
        return power.answer(Redfish(access), given, False, call.warnings.append)

    call.warnings = []
    return call


@pytest.mark.parametrize("span", ["once", "always"])
@pytest.mark.parametrize("make", MAKES)
@pytest.mark.usefixtures("direct")
def test_every_make_boots_from_the_network_by_uefi_each_time(make, span, serve, switch):
    bmc = serve(machine := getattr(machines, make)())
    for _ in range(2):
        switch(bmc, cut=True, shut_down=True, network=span, uefi=True, up=True)
    assert machine.host.starts == ["network"] * 2
    assert "ForceOff" not in machine.resets


@pytest.mark.usefixtures("direct")
def test_an_override_that_is_not_kept_is_refused_before_the_host_starts(serve, switch):
    bmc = serve(machine := machines.dell())
    machine.faults.add("drops the override")
    with pytest.raises(BiosRefusedError, match="does not keep it"):
        switch(bmc, cut=True, network="once", up=True)
    assert machine.host.starts == []


@pytest.mark.usefixtures("direct")
def test_a_host_that_ignores_its_button_is_cut_with_a_warning(serve, switch):
    bmc = serve(machine := machines.dell())
    machine.host.obeys_button = False
    switch(bmc, cut=True, shut_down=True)
    assert (machine.on, len(switch.warnings)) == (False, 1)


@pytest.mark.parametrize("make", ["idrac8", "idrac10", "hpe_amd"])
@pytest.mark.usefixtures("direct")
def test_other_generations_take_a_profile_and_give_it_back(make, serve, ask):
    bmc = serve(machine := getattr(machines, make)())
    found = dict(machine.values)
    ask(bmc, machines.PROFILE)
    assert list(machine.values.values()).count("Disabled") >= 2
    ask(bmc)
    assert machine.values == found


def test_a_labs_plain_authority_is_trusted(tmp_path, switch, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Bmc(machines.dell(), signed_by_a_plain_authority(tmp_path)) as bmc:
        assert switch(bmc, tmp_path / "ca.pem")["was_on"]
