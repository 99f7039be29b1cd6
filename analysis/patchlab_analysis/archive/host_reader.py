"""One host's boots, as samples, faults and notes."""

from collections import defaultdict

from patchlab_analysis.archive import matching, switches
from patchlab_analysis.archive.boots import (
    Failures,
    boot_faults,
    cell_faults,
    lost_boots,
    unmeasured_arms,
    usable_rounds,
)
from patchlab_analysis.archive.corrections import (
    SCALES,
    Correction,
    not_the_drives,
    one_arm_fails,
    other_modes,
    other_scales,
    rescaled,
)
from patchlab_analysis.archive.figures import BootFigures, Figures, search
from patchlab_analysis.dataset import Dataset, Fault, Metric, Sample
from patchlab_analysis.records.devices import Devices, device_facts, device_notes, read_devices
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import BootRecord, Facts, HostRecord, RunRecord


class HostReader:
    """Adds one host's part to a dataset, and keeps the facts behind it."""

    def __init__(
        self, archive: Archive, run: RunRecord, host: HostRecord, boots: list[BootRecord], dataset: Dataset
    ) -> None:
        self.archive, self.host, self.dataset = archive, host, dataset
        boots = [boot for boot in boots if boot.host == host.name]
        self.inert = switches.not_applicable(run, boots)
        self.arms = {arm.name: arm for arm in run.arms if arm.name not in self.inert}
        self.run = run.model_copy(update={"arms": list(self.arms.values())})
        self.boots = [boot for boot in boots if boot.arm in self.arms]
        self.rounds = usable_rounds(self.run, self.boots)
        self.used = [boot for arms in self.rounds.values() for boot in arms.values()]
        self.cells = {cell.id: cell for cell in self.run.cells if not cell.parts}
        self.scores = [cell for cell in self.run.cells if cell.parts]
        # Each is said once, with the boots that it holds for.
        self.remarks: dict[str, list[BootRecord]] = defaultdict(list)
        self.failures: dict[str, Failures] = defaultdict(lambda: defaultdict(list))
        # By cell and correction.
        self.not_the_drives: dict[tuple[str, str], Failures] = defaultdict(lambda: defaultdict(list))
        self.devices: dict[tuple[str, int, str], Devices] = {}
        self.differences: list[matching.FactDifference] = []
        self.mended: list[Correction] = []
        self.scales: dict[tuple[str, str], set[str]] = defaultdict(set)  # By cell and arm.
        self.further_scales: dict[tuple[str, str], set[str]] = defaultdict(set)  # By cell and metric.
        self.peaks: dict[str, str] = {}

    def read(self, finished: bool) -> None:
        self.dataset.not_applicable |= {(self.host.name, arm): why for arm, why in self.inert.items()}
        self.dataset.faults += boot_faults(self.run, self.host, self.boots)
        self.dataset.faults += unmeasured_arms(self.run, self.host.name, self.boots, self.rounds)
        self.dataset.faults += one_arm_fails(self.run, self.host.name, self.boots)
        self.dataset.faults += other_modes(self.run, self.host.name, self.used)
        for text in lost_boots(self.run, self.boots, finished):
            self._note(text)
        self._find_peaks()
        for boot in self.used:
            self._read_boot(boot)
        self._match_arms()
        for cell, arms in self.failures.items():
            self.dataset.faults += cell_faults(self.run, self.host.name, cell, arms)
        for (cell, name), arms in self.not_the_drives.items():
            faults = cell_faults(self.run, self.host.name, cell, arms)
            self.dataset.faults += (Correction(**vars(fault), name=name) for fault in faults)
        self.dataset.faults += other_scales(self.run, self.host.name, self.scales)
        self._drop_rescaled()
        for text, boots in self.remarks.items():
            self._note(f"{text} ({self._which(boots)})")

    def installs(self) -> dict[str, int]:
        """How many stand behind each arm."""
        found = {(boot.arm, boot.before.get(matching.INSTALL_ID)) for boot in self.used}
        return {arm: sum(name == arm for name, _ in found) for arm in self.arms}

    def _note(self, text: str) -> None:
        self.dataset.notes.append(f"{self.host.name}: {text}")

    def _which(self, boots: list[BootRecord]) -> str:
        if len(boots) == len(self.used):
            return "every boot"
        rounds = defaultdict(list)
        for boot in boots:
            rounds[boot.arm].append(str(boot.round))
        return "; ".join(f"arm {arm}, round {', '.join(numbers)}" for arm, numbers in rounds.items())

    def _find_peaks(self) -> None:
        for cell in self.cells.values():
            found = search(self.archive, self.boots, cell)
            for candidate, reason in found.failures.items():
                self._note(f"{cell.id}: the search for peak IOPS left out {candidate}: {reason}")
            if found.best:
                self.peaks[cell.id] = found.best
                self._note(f"{cell.id}: the search for peak IOPS chose {found.best}")
            elif found.failures:
                self.dataset.faults.append(Fault(self.host.name, None, cell.id, "no candidate gave a figure"))

    def _read_boot(self, boot: BootRecord) -> None:
        folder = self.archive.boot_folder(boot)
        devices = self.devices[boot.host, boot.round, boot.arm] = read_devices(folder)
        measured = [self.cells[cell] for cell in dict.fromkeys(boot.cells) if cell in self.cells]
        found = BootFigures(folder, measured, self.scores)
        idle = switches.idle_switches(self.arms[boot.arm], boot)
        for text in dict.fromkeys([*device_notes(devices), *found.notes, *_noise_notes(boot), *idle]):
            self.remarks[text].append(boot)
        for cell, name in found.mended:
            self.mended.append(Correction(boot.host, None, cell, f"{cell} has other figures", name))
        for (cell, metric), scales in found.scales.items():
            if metric == self.cells[cell].metric:
                self.scales[cell, boot.arm] |= scales
            else:
                self.further_scales[cell, metric] |= scales
        for cell, reason in found.failures.items():
            self.failures[cell][boot.arm].append((boot.round, reason))
        for record in (each for each in [*measured, *self.scores] if each.id in found.figures):
            if record.device in devices and (spoilt := not_the_drives(record, devices[record.device])):
                why, name = spoilt
                self.not_the_drives[record.id, name][boot.arm].append((boot.round, why))
            self._add_samples(boot, record.id, found.figures[record.id])

    def _drop_rescaled(self) -> None:
        """A figure that decides nothing spoils only itself."""
        for (cell, metric), scales in self.further_scales.items():
            if len(scales) > 1:
                place, why = (self.host.name, cell, metric), f"{cell}: no {metric}: {rescaled(scales)}"
                self.dataset.samples = [
                    s for s in self.dataset.samples if (s.host, s.cell, s.metric) != place
                ]
                self.mended.append(Correction(self.host.name, None, cell, why, SCALES))
                self._note(why)

    def _add_samples(self, boot: BootRecord, cell: str, figures: Figures) -> None:
        metrics = self.dataset.cells[cell].metrics
        for metric, figure in figures.items():
            if metric not in metrics or not metrics[metric].unit:
                metrics[metric] = Metric(figure.unit, metrics.get(metric, figure).better, figure.step)
            sample = Sample(boot.host, boot.round, boot.arm, cell, metric, figure.value, figure.step)
            self.dataset.samples.append(sample)

    def _facts(self, boot: BootRecord) -> Facts:
        return _facts_to_match(boot, self.devices[boot.host, boot.round, boot.arm])

    def _match_arms(self) -> None:
        baselines = {number: self._facts(arms[self.run.baseline]) for number, arms in self.rounds.items()}
        for text in matching.drift(baselines):
            self._note(text)
        for arm in self.run.arms:
            pairs = {
                number: (baselines[number], self._facts(arms[arm.name]))
                for number, arms in self.rounds.items()
                if arm.name in arms
            }
            for base, _ in list(pairs.values())[:1]:
                for text in switches.idle_settings(arm, self.arms[self.run.baseline], base):
                    self._note(text)
            found = matching.differences(self.host.name, arm, pairs)
            self.differences += found
            self.dataset.faults += matching.mismatches(found, pairs)


def unmatched(archive: Archive, run: RunRecord, boots: list[BootRecord]) -> dict[str, str]:
    """Of one host's arms, those that differ in what they do not declare, with why. No figure is read."""

    def facts(boot: BootRecord) -> Facts:
        return _facts_to_match(boot, read_devices(archive.boot_folder(boot)))

    found: dict[str, str] = {}
    for number, arms in usable_rounds(run, boots).items():
        baseline = facts(arms[run.baseline])
        for arm in (arm for arm in run.arms if arm.name in arms and arm.name not in {run.baseline, *found}):
            pair = {number: (baseline, facts(arms[arm.name]))}
            for fault in matching.mismatches(matching.differences(arms[arm.name].host, arm, pair), pair):
                found[arm.name] = fault.reason
    return found


def _facts_to_match(boot: BootRecord, devices: Devices) -> Facts:
    return matching.matched(boot.before) | device_facts(devices)


def _noise_notes(boot: BootRecord) -> list[str]:
    busy = boot.before.get("boot.noise.quiet") is False
    return [f"measuring began on a busy host: {boot.before.get('boot.noise.busiest')}"] if busy else []
