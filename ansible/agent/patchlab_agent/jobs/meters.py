"""Sources of watts. Messages are archived, so none has a meter's address or repeats what it said."""

from __future__ import annotations

import base64
import http.client
import json
import os
import re
import signal
import ssl
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from ..protocol.batch import MeterOrder
from ..system import HostError, read
from .processes import short_environment

POWERCAP = Path("/sys/class/powercap")
TIMEOUT = 10.0


def open_meter(meter: MeterOrder) -> Callable[[], float]:
    if meter["kind"] == "rapl":
        return _Rapl().watts
    if meter["kind"] == "redfish":
        return partial(_redfish, meter, _authorization(meter))
    return partial(_command, meter["command"] or [], meter["regex"])


class _Rapl:
    """Packages and their DRAM. The other zones are parts of these, or count them again."""

    def __init__(self) -> None:
        zones = sorted(POWERCAP.glob("intel-rapl:*"))
        self._zones = [zone for zone in zones if (read(zone / "name") or "").startswith(("package", "dram"))]
        if not self._zones:
            raise HostError("the kernel offers no RAPL zone")
        self._ranges = self._counters("max_energy_range_uj")
        self._then, self._energies = time.monotonic(), self._counters("energy_uj")

    def _counters(self, name: str) -> list[int]:
        try:
            return [int(read(zone / name) or "") for zone in self._zones]
        except ValueError:
            raise HostError(f"RAPL's {name} cannot be read: it needs root") from None

    def watts(self) -> float:
        now, energies = time.monotonic(), self._counters("energy_uj")
        spent = sum((new - old) % (top + 1) for new, old, top in zip(energies, self._energies, self._ranges))
        seconds, self._then, self._energies = now - self._then, now, energies
        return spent / 1e6 / seconds


def _authorization(meter: MeterOrder) -> dict[str, str]:
    if not meter["user"]:
        return {}
    try:
        if meter["password_env"]:
            password = os.fsencode(meter.get("password") or os.environ[meter["password_env"]])
        else:
            password = Path(meter["password_file"] or "").read_bytes()
            password = password.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
    except KeyError:
        raise HostError(
            f"the variable {meter['password_env']} is set neither on the controller nor on the host"
        ) from None
    except OSError as error:
        raise HostError(f"the meter's password_file: {error.strerror}") from None
    return {"Authorization": "Basic " + base64.b64encode(meter["user"].encode() + b":" + password).decode()}


def _connection(meter: MeterOrder) -> http.client.HTTPConnection:
    """`http.client` follows no redirect and uses no proxy, so the password goes to this address alone."""
    url = urlsplit(meter["url"] or "")
    if url.scheme == "http":
        return http.client.HTTPConnection(url.netloc, timeout=TIMEOUT)
    context = ssl.create_default_context(cafile=meter["ca_file"])
    # From Python 3.13, this flag refuses an ordinary lab's authority.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not meter["verify"]:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return http.client.HTTPSConnection(url.netloc, timeout=TIMEOUT, context=context)


def _redfish(meter: MeterOrder, authorization: dict[str, str]) -> float:
    try:
        with closing(_connection(meter)) as connection:
            connection.request("GET", urlsplit(meter["url"] or "").path, headers=authorization)
            response = connection.getresponse()
            body = response.read(2**20)
    except (OSError, http.client.HTTPException) as error:
        # The text of a TLS error may name the host.
        tls = (getattr(error, "reason", None) or "").replace("_", " ").lower()
        cause = tls or getattr(error, "strerror", None) or type(error).__name__
        raise HostError(f"the meter cannot be read: {cause}") from None
    if response.status != http.client.OK:
        raise HostError(f"the meter answered with status {response.status}")
    try:
        resource = json.loads(body)
        if "PowerControl" in resource:
            return float(resource["PowerControl"][0]["PowerConsumedWatts"])
        return float(resource.get("PowerWatts", resource)["Reading"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HostError("the meter's answer holds no reading of power") from None


def _command(command: str | list[str], regex: str | None) -> float:
    argv = ["sh", "-c", command] if isinstance(command, str) else command
    try:
        child = subprocess.Popen(
            argv,
            env=short_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        raise HostError(f"the meter's command cannot start: {error.strerror}") from None
    with child:
        try:
            printed = child.communicate(timeout=TIMEOUT)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            raise HostError(f"the meter's command took more than {TIMEOUT:g} s") from None
    if child.returncode:
        raise HostError(f"the meter's command exited with {child.returncode}")
    match = re.search(regex or r"\A\s*(\S+?)\s*W?\s*\Z", printed)
    try:
        return float(match[1] or "" if match else "")
    except ValueError:
        raise HostError("the meter's command printed no number of watts") from None
