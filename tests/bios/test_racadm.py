from unittest.mock import patch

import pytest
from patchlab_bios.bmc import BiosRefusedError
from patchlab_bios.firmware import Firmware

from tests.bios.machines import dell

pytestmark = pytest.mark.slow

RACADM = {"method": "racadm", "validate_certs": False}


def test_an_interrupted_change_is_seen_through_and_restored(serve, ask, racadm):
    bmc = serve(machine := dell())
    ask(bmc, {"smt": False})  # By Redfish: both roads share a journal.
    with patch.object(Firmware, "_restart", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        ask(bmc)
    assert machine.pending == {"LogicalProc": "Enabled"}
    assert ask(bmc, **RACADM)["changed"]
    assert (machine.values, machine.jobs) == (dell().values, {"JID_1": "Completed", "JID_2": "Completed"})
    assert "jobqueue view\n" in racadm.read_text()


def test_a_host_with_several_slots_comes_back_by_way_of_the_network(serve, ask, racadm):
    ask(serve(machine := dell()), {"turbo": False}, network="once", **RACADM)
    assert machine.host.starts == ["network"] * 2


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"password": "wrong"}, "Login failed"),
        ({"validate_certs": True}, "Certificate is invalid"),
        ({}, "set BIOS.ProcSettings.LogicalProc Disabled: ERROR: PropertyValueNotInList"),
    ],
)
def test_racadms_errors_are_passed_on(changed, message, serve, ask, racadm):
    machine = dell()
    machine.allowed["LogicalProc"] = ["Enabled"]
    with pytest.raises(BiosRefusedError, match=message):
        ask(serve(machine), {"smt": False}, **RACADM | changed)
    assert not machine.resets


def test_a_missing_racadm_is_named(serve, ask, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BiosRefusedError, match="racadm is not on the controller's PATH"):
        ask(serve(dell()), {"smt": False}, **RACADM)
