import shutil
import socket

import certifi
import pytest
from patchlab_bios.bmc import BiosError, BiosRefusedError
from patchlab_bios.https import Client

from tests.bios.bmc import BIOS, JOBS, RESET, SYSTEM, error
from tests.bios.machines import ED, MAKES, OUTCOMES, PROFILE, dell, hpe, lenovo, supermicro

SMT_OFF = {"smt": False}


@pytest.mark.parametrize("make", MAKES)
@pytest.mark.usefixtures("direct")
def test_every_entry_of_a_map_is_accepted_and_undone(make, serve, ask):
    bmc = serve(machine := MAKES[make]())
    switches = ["c_states", "turbo", "smt", *(["c1e"] if make != "hpe" else [])]
    for on, power in ((False, "performance"), (True, "power-saving"), (False, "balanced")):
        assert ask(bmc, dict.fromkeys(switches, on) | {"power_profile": power})["changed"]
    assert ask(bmc)["changed"]
    assert (machine.values, machine.pending, machine.on) == (MAKES[make]().values, {}, True)
    assert "ForceOff" not in machine.resets


@pytest.mark.parametrize("make", MAKES)
@pytest.mark.usefixtures("direct")
def test_check_mode_writes_nothing(make, serve, ask, tmp_path):
    bmc = serve(MAKES[make]())
    result = ask(bmc, PROFILE, check_mode=True)
    assert set(result["diff"]["after"].values()) == set(OUTCOMES[make].values())
    assert (result["changed"], bmc.writes, (tmp_path / "journal").exists()) == (True, [], False)


@pytest.mark.parametrize("registry", [True, False])
@pytest.mark.parametrize("switch", [ED, ["Enable", "Disable"]])
@pytest.mark.usefixtures("direct")
def test_the_firmwares_own_spelling_is_used(switch, registry, serve, ask):
    machine = lenovo(switch)
    machine.has_registry = registry
    ask(serve(machine), SMT_OFF)
    assert machine.values == lenovo(switch).values | {"Processors_HyperThreading": switch[1]}


@pytest.mark.parametrize(
    ("make", "profile", "allowed", "message"),
    [
        (
            dell,
            {"multicore_enhancement": False},
            {},
            "no setting for multicore_enhancement: off, by .*dell.yml",
        ),
        (hpe, {"c1e": False, "smt": False}, {}, "no setting for c1e: off"),
        (dell, {"turbo": False, "smt": False}, {"ProcTurboMode": None}, "no attribute ProcTurboMode"),
        (supermicro, PROFILE, {"Hyper_Threading_ALL__F27F": None}, "no attribute Hyper_Threading_ALL"),
        (dell, {"turbo": False}, {"ProcTurboMode": ["Enabled"]}, "takes Enabled, but not Disabled"),
        (dell, {"cstates": False}, {}, "has cstates, but takes only c_states"),
        (dell, {"smt": "maybe"}, {}, "smt is maybe, but must be on or off"),
    ],
)
@pytest.mark.usefixtures("direct")
def test_what_cannot_be_set_is_refused_before_any_change(make, profile, allowed, message, serve, ask):
    machine = make()
    machine.allowed = {name: values for name, values in (machine.allowed | allowed).items() if values}
    machine.values = {name: machine.values[name] for name in machine.allowed}
    with pytest.raises(BiosRefusedError, match=message):
        ask(bmc := serve(machine), profile)
    assert not bmc.writes


@pytest.mark.parametrize(
    ("make", "attribute", "boots"), [(dell, "LogicalProc", 0), (hpe, "ProcHyperthreading", 1)]
)
@pytest.mark.usefixtures("direct")
def test_a_rejected_value_is_named(make, attribute, boots, serve, ask):
    machine = make()
    machine.has_registry, machine.allowed[attribute] = False, ["Enabled"]
    with pytest.raises(BiosRefusedError, match=f"PropertyValueNotInList {attribute}"):
        ask(serve(machine), SMT_OFF)
    assert (machine.boots, machine.pending) == (boots, {})


def test_a_change_that_is_half_accepted_is_taken_back(serve, ask):
    machine = lenovo()
    machine.values[machine.preset], machine.has_registry = "CustomMode", False
    machine.allowed["Processors_HyperThreading"] = ["Enable"]
    with pytest.raises(BiosRefusedError, match="Processors_HyperThreading"):
        ask(serve(machine), {"turbo": False, "smt": False})
    assert (machine.boots, machine.pending) == (0, {})


@pytest.mark.parametrize(
    ("make", "fault", "message"),
    [
        (lenovo, "leaves pending", "after 10 s, Processors_HyperThreading=Disable is still pending"),
        (supermicro, "drops silently", "still has Hyper_Threading_ALL__F27F=Enable, and nothing is pending"),
        (dell, "drops silently", "still has LogicalProc=Enabled"),
        (dell, "fails its job", "JID_1 ended as Failed: It is Failed."),
        (dell, "hangs", "after 10 s, the BIOS job JID_1 is still Running"),
    ],
)
@pytest.mark.usefixtures("direct")
def test_only_the_current_value_counts(make, fault, message, serve, ask):
    machine = make()
    machine.faults.add(fault)
    with pytest.raises(BiosError, match=message):
        ask(serve(machine), SMT_OFF)
    assert not machine.pending or fault == "hangs"


@pytest.mark.usefixtures("direct")
def test_a_running_job_is_awaited_with_the_power_on(serve, ask):
    bmc = serve(machine := dell())
    machine.faults.add("hangs")
    for _ in range(2):
        with pytest.raises(BiosError, match="still Running"):
            ask(bmc, SMT_OFF)
    assert machine.resets == ["GracefulShutdown", "On"]


def test_somebody_elses_pending_value_is_never_applied(serve, ask):
    bmc = serve(machine := dell())
    machine.stage({"ProcVirtualization": "Disabled"})
    with pytest.raises(BiosRefusedError, match="left ProcVirtualization=Disabled pending"):
        ask(bmc, {"smt": True})
    assert not bmc.writes


def test_a_change_that_failed_and_was_taken_back_is_no_longer_ours(serve, ask):
    bmc = serve(machine := dell())
    machine.faults.add("fails its job")
    with pytest.raises(BiosRefusedError, match="ended as"):
        ask(bmc, {"smt": False})
    machine.faults.clear()
    machine.stage({"LogicalProc": "Disabled"})
    with pytest.raises(BiosRefusedError, match="left LogicalProc=Disabled pending"):
        ask(bmc, {"turbo": True})


def test_an_attribute_that_was_once_set_is_not_ours_for_ever(serve, ask):
    ask(bmc := serve(machine := dell()), {"smt": False})
    machine.stage({"LogicalProc": "Enabled"})
    with pytest.raises(BiosRefusedError, match="left LogicalProc=Enabled pending"):
        ask(bmc, {"turbo": True})
    assert machine.values["LogicalProc"] == "Disabled"


def test_a_stale_etag_and_lost_connections_are_overcome(serve, ask):
    bmc = serve(machine := hpe())
    machine.testing_itself = 12

    def interfere(method, path):
        machine.version += method == "PATCH" and len(bmc.writes) == 1
        return (None, None, None) if len(bmc.requests) in (1, 22) else None

    bmc.intercept = interfere
    ask(bmc, SMT_OFF)
    assert machine.values["ProcHyperthreading"] == "Disabled"


def test_a_bmc_that_never_answers_is_a_failure_but_no_refusal(serve, ask):
    bmc = serve(dell())
    bmc.intercept = lambda method, path: (None, None, None)
    with pytest.raises(BiosError, match=r"after 10 s, the BMC at .* does not answer") as caught:
        ask(bmc, SMT_OFF)
    assert not isinstance(caught.value, BiosRefusedError)


@pytest.mark.usefixtures("direct")
def test_power_is_cut_only_with_a_warning(serve, ask):
    machine = lenovo()
    machine.host.obeys_button = False
    ask(serve(machine), SMT_OFF)
    assert machine.resets[-3:] == ["GracefulShutdown", "ForceOff", "On"]
    assert "power was cut" in ask.warnings[0]


def test_a_host_that_is_off_is_only_started(serve, ask):
    machine = dell()
    machine.host.on = False
    ask(serve(machine), SMT_OFF)
    assert (machine.resets, machine.values["LogicalProc"]) == (["On"], "Disabled")


@pytest.mark.parametrize(
    ("changed", "message", "requests"),
    [
        ({"password": "wrong"}, "does not accept bmc_user and bmc_password", 1),
        ({"password": ""}, "set bmc_password", 0),
        ({"ca_path": ""}, "certificate is not trusted", 0),
        ({"ca_path": "/no/such.pem"}, "there is no /no/such.pem", 0),
        ({"address": "127.0.0.1:port"}, "no valid port", 0),
        ({"system": "2"}, "set bmc_system to one of this BMC's systems: 1", 1),
    ],
)
def test_bad_access_is_refused_at_once(changed, message, requests, serve, ask):
    with pytest.raises(BiosRefusedError, match=message):
        ask(bmc := serve(dell()), SMT_OFF, **changed)
    assert len(bmc.requests) == requests


def test_one_of_several_systems_must_be_named(serve, ask):
    bmc = serve(dell())
    bmc.systems.insert(0, "/redfish/v1/Systems/0")
    with pytest.raises(BiosRefusedError, match="systems: 0, 1"):
        ask(bmc, {"smt": True})
    assert not ask(bmc, {"smt": True}, system="1", validate_certs=False, ca_path="")["changed"]


def test_the_password_follows_no_redirect_to_another_server(serve, ask):
    bmc, other = serve(dell()), serve(dell())
    bmc.intercept = lambda method, path: (308, None, {"Location": f"https://{other.address}{SYSTEM}"})
    with pytest.raises(BiosRefusedError, match="another server"):
        ask(bmc, SMT_OFF)
    assert not other.requests


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("make", "last"),
    [(dell, [f"{BIOS}/Settings"]), (dell, [JOBS]), (dell, [RESET]), (dell, [RESET] * 2), (hpe, [RESET])],
)
@pytest.mark.usefixtures("direct")
def test_restoring_works_wherever_the_controller_was_killed(make, last, serve, ask, monkeypatch):
    bmc = serve(machine := make())
    with monkeypatch.context() as patched:

        def send(self, *arguments, send=Client._send):
            reply = send(self, *arguments)
            if [path for _, path in bmc.writes][-len(last) :] == last:
                raise Killed
            return reply

        patched.setattr(Client, "_send", send)
        with pytest.raises(Killed):
            ask(bmc, SMT_OFF)
    assert machine.pending
    assert ask(bmc)["changed"]
    assert (machine.values, machine.pending, machine.on, machine.open_job()) == (
        make().values,
        {},
        True,
        None,
    )


@pytest.mark.usefixtures("direct")
def test_a_failed_restore_loses_nothing(serve, ask, tmp_path):
    bmc = serve(machine := lenovo())
    ask(bmc, SMT_OFF)
    bmc.intercept = lambda method, path: error(403, "no privilege") if method == "PATCH" else None
    with pytest.raises(BiosRefusedError, match="403: no privilege"):
        ask(bmc)
    bmc.intercept, machine.serial = lambda method, path: None, "SN2"
    with pytest.raises(BiosRefusedError, match="about the machine SN1, but this is SN2"):
        ask(bmc)
    machine.serial = "SN1"
    assert ask(bmc, check_mode=True)["diff"]["after"] == {"Processors_HyperThreading": "Enable"}
    ask(bmc)
    assert (machine.values, list((tmp_path / "journal").iterdir())) == (lenovo().values, [])
    bmc.requests.clear()
    assert (ask(bmc, password="")["changed"], bmc.requests) == (False, [])


def test_the_environment_adds_no_authority_and_no_login(serve, ask, certificate, tmp_path, monkeypatch):
    bmc, other = serve(dell()), tmp_path / "other.pem"
    shutil.copyfile(certifi.where(), other)
    (tmp_path / "netrc").write_text("default login somebody password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert ask(bmc, SMT_OFF)["changed"]
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, str(certificate))
    monkeypatch.setattr("requests.adapters.DEFAULT_CA_BUNDLE_PATH", str(certificate))
    with pytest.raises(BiosRefusedError, match="certificate is not trusted"):
        ask(bmc, SMT_OFF, ca_path=str(other))
    assert not ask(bmc, SMT_OFF, ca_path="")["changed"], "without bmc_ca_path, the system's authorities count"


def test_a_proxy_is_used_unless_no_proxy_names_the_bmc(serve, ask, monkeypatch):
    bmc = serve(dell())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert ask(bmc, SMT_OFF)["changed"]
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        with pytest.raises(BiosError, match=r"does not answer.*refused"):
            ask(bmc, SMT_OFF)
