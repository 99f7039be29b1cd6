"""A BIOS by Redfish. Ansible's own modules only warn of unknown attributes, and ignore pending ones."""

from contextlib import suppress
from functools import cached_property

from .bmc import Access, Attributes, BiosError, BiosRefusedError, BiosState, BmcJob, BusyError, Json
from .https import Client, StatusError, said

LINK = "@odata.id"
_OVERRIDE = "BootSourceOverride"


class Redfish:
    def __init__(self, access: Access) -> None:
        self.client = Client(access)

    def identity(self) -> tuple[str, str]:
        # The service tag is what racadm gives too.
        serial = self.client.get(self._bios).get("Attributes", {}).get("SystemServiceTag")
        return self._system.get("Manufacturer") or "", serial or self._system.get("SerialNumber") or ""

    def read(self) -> BiosState:
        bios = self.client.get(self._bios)
        if not (current := bios.get("Attributes")):
            raise BusyError("the BMC shows no BIOS attributes")
        staged: Attributes = {}
        try:
            staged = self.client.get(self._settings).get("Attributes") or {}
        except StatusError as error:
            if error.status != 404:  # Supermicro has that resource only while something is pending.
                raise
        pending = {
            name: value
            for name, value in staged.items()
            if value is not None and current.get(name) not in (value, None)
        }
        outcome = bios.get("@Redfish.Settings", {})
        faults = said([each for each in outcome.get("Messages") or [] if "Success" not in str(each)])
        return BiosState(current, pending, faults and f"{faults} (at {outcome.get('Time', 'no given time')})")

    def choices(self) -> dict[str, list[str]]:
        # Many BMCs keep no registry where they say. They still refuse a bad value, only later.
        with suppress(BiosError, LookupError, TypeError):
            name = self.client.get(self._bios)["AttributeRegistry"].split(".")[0]
            links = [link for link in self._members("/redfish/v1/Registries") if name in link]
            registry = self.client.get(self.client.get(links[0])["Location"][0]["Uri"])
            return {
                entry["AttributeName"]: [
                    str(value[key])
                    for value in entry.get("Value") or []
                    for key in ("ValueName", "ValueDisplayName")
                    if key in value
                ]
                for entry in registry["RegistryEntries"]["Attributes"]
            }
        return {}

    def stage(self, changes: Attributes) -> None:
        try:
            self._patch(self._settings, {"Attributes": changes})
        except StatusError as error:
            if error.status not in (404, 405):
                raise
            self._patch(self._bios, {"Attributes": changes})

    def first_of(self, queues: list[str]) -> str:
        """The first that this BMC has, or else the last."""
        for queue in queues[:-1]:
            with suppress(StatusError):
                self.client.request("GET", queue)
                return queue
        return queues[-1] if queues else ""

    def create_job(self, queue: str) -> str:
        reply = self.client.request("POST", queue, {"TargetSettingsURI": self._settings})
        if not (location := reply.headers.get("Location")):
            raise BiosRefusedError("the BMC does not say which job it has made")
        return _last_part(location)

    def job(self, queue: str, name: str) -> BmcJob:
        return _job(self.client.get(f"{queue}/{name}"))

    def unfinished_job(self, queue: str) -> BmcJob | None:
        bodies = map(self.client.get, reversed(self._members(queue)))
        jobs = (_job(body) for body in bodies if body.get("JobType") == "BIOSConfiguration")
        return next((job for job in jobs if not job.finished), None)

    def is_on(self) -> bool:
        return self.client.get(self._system[LINK]).get("PowerState") != "Off"

    def power(self, action: str) -> None:
        if not (reset := self._system.get("Actions", {}).get("#ComputerSystem.Reset")):
            raise BiosRefusedError("the BMC cannot restart this system")
        self.client.request("POST", reset["target"], {"ResetType": action})

    def boot_mode(self) -> str | None:
        """bios or uefi, where a BIOS attribute tells. The override's own mode is often only a default."""
        with suppress(BiosError):
            attributes = self.client.get(self._bios).get("Attributes") or {}
            stated = str(attributes.get("BootMode") or attributes.get("BootModes_SystemBootMode")).lower()
            return "uefi" if "uefi" in stated else "bios" if "bios" in stated or "legacy" in stated else None
        return None

    def boot(self, path: str = "") -> Json:
        """The boot override's properties, without the prefix that they share."""
        stated = self.client.get(path or self._system[LINK]).get("Boot") or {}
        return {name.removeprefix(_OVERRIDE): value for name, value in stated.items()}

    def boot_from_network(self, always: bool, uefi: bool = False) -> None:
        """Only what differs is sent, since any property may be read-only. What is read back decides."""
        pending = self._system.get("@Redfish.Settings", {}).get("SettingsObject", {}).get(LINK)
        complaint = "it accepts the request, and does not keep it"
        for span in ["Continuous", "Once"] if always else ["Once"]:
            wanted = {"Target": "Pxe", "Enabled": span} | ({"Mode": "UEFI"} if uefi else {})
            for path in filter(None, (self._system[LINK], pending)):  # iDRAC10 takes it at the second.
                now = self.boot(path)
                # Some keep showing an override that is spent, so the target is always sent.
                own = {_OVERRIDE + k: v for k, v in wanted.items() if k == "Target" or now.get(k) != v}
                try:
                    self._patch(path, {"Boot": own})
                except StatusError as error:  # iDRAC8 complains of one property, and applies the others.
                    complaint = str(error)
                kept = {"Mode": "UEFI"} | self.boot(path)
                # sushy-tools shows every override as lasting, which covers the next boot too.
                lasting = {"Enabled": "Continuous"} if kept.get("Enabled") == "Continuous" else {}
                if all(kept.get(name) == value for name, value in (wanted | lasting).items()):
                    return
        mode = " Set its boot mode to UEFI." if uefi and self.boot().get("Mode", "UEFI") != "UEFI" else ""
        raise BiosRefusedError(f"the BMC does not let the host boot from the network: {complaint}.{mode}")

    def _patch(self, path: str, body: Json) -> None:
        # Some BMCs refuse their own ETag while it is weak, or in quotes. And it may just have gone stale.
        for strip in (str, lambda tag: tag.removeprefix("W/"), lambda tag: tag.removeprefix("W/").strip('"')):
            etag = self.client.etag(path)
            try:
                self.client.request("PATCH", path, body, etag and strip(etag))
                return
            except StatusError as error:
                if error.status != 412:
                    raise
        raise BusyError("the BMC refuses its own ETag: is something else changing its settings?")

    @cached_property
    def _system(self) -> Json:
        links = {_last_part(link): link for link in self._members("/redfish/v1/Systems")}
        wanted = [link for name, link in links.items() if self.client.access.system in ("", name)]
        if len(wanted) != 1:
            raise BiosRefusedError(
                f"set bmc_system to one of this BMC's systems: {', '.join(links) or 'none'}"
            )
        return self.client.get(wanted[0]) | {LINK: wanted[0]}

    @property
    def _bios(self) -> str:
        if "Bios" not in self._system:
            raise BiosRefusedError(
                "this BMC offers no BIOS by Redfish. Set patchlab_bios to racadm or attested."
            )
        return str(self._system["Bios"][LINK])

    @cached_property
    def _settings(self) -> str:
        settings = self.client.get(self._bios).get("@Redfish.Settings", {})
        return str(settings.get("SettingsObject", {}).get(LINK, f"{self._bios.rstrip('/')}/Settings"))

    def _members(self, collection: str) -> list[str]:
        page = self.client.get(collection)
        more = page.get("Members@odata.nextLink")
        return [member[LINK] for member in page.get("Members", [])] + (self._members(more) if more else [])


def _job(body: Json) -> BmcJob:
    return BmcJob(body.get("Id", ""), body.get("JobState", ""), body.get("Message") or "")


def _last_part(link: str) -> str:
    return link.rstrip("/").rpartition("/")[2]
