"""A host's power, switched through its BMC and then read back."""

from collections.abc import Callable
from dataclasses import dataclass

from .bmc import BiosError, BiosRefusedError, Bmc, BusyError, Json
from .redfish import Redfish
from .waiting import insist


@dataclass
class Power:
    bmc: Bmc
    timeout: float
    warn: Callable[[str], None]

    def shut_down(self, seconds: float) -> None:
        try:
            self.switch("GracefulShutdown", seconds)
        except BiosError as error:
            self.warn(f"the host's power was cut, since it did not shut down: {error}")
            self.switch("ForceOff")

    def switch(self, action: str, seconds: float | None = None) -> None:
        asked = False

        def look() -> None:
            nonlocal asked
            if self.bmc.is_on() == (action == "On"):
                return
            # Again and again, since a host that is still starting ignores its button.
            try:
                self.bmc.power(action)
            except BiosRefusedError:
                if not asked:
                    raise
            asked = True
            raise BusyError(f"the host has not obeyed {action}")

        insist(look, seconds or self.timeout)


def answer(bmc: Redfish, given: Json, check_mode: bool, warn: Callable[[str], None]) -> Json:
    """From the module's arguments to its result."""
    power = Power(bmc, given["timeout"], warn)
    was_on = insist(bmc.is_on, min(given["timeout"], 30))
    stops = was_on and given["cut"]
    started = given["up"] and (stops or not was_on)
    if not check_mode:
        if stops and given["shut_down"]:
            power.shut_down(given["shutdown_timeout"])
        elif stops:
            power.switch("ForceOff")
        if given["network"]:
            insist(lambda: bmc.boot_from_network(given["network"] == "always", given["uefi"]), power.timeout)
        if started:
            power.switch("On")
    changed = bool(stops or started or given["network"])
    mode = None if changed else bmc.boot_mode()
    return {"changed": changed, "started": started, "was_on": was_on, "boot_mode": mode}
