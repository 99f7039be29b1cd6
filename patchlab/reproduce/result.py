"""What a rerun says of the published figures, for people and for programs."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import Console

from patchlab.reproduce import figures, labs
from patchlab.reproduce.figures import Agreement, RerunFigure
from patchlab_analysis import stats
from patchlab_analysis.archive.proofs import shown
from patchlab_analysis.comparing.effects import ArchiveEffects
from patchlab_analysis.comparisons import Verdict
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.report import facts, words
from patchlab_analysis.report.terminal import say

_STYLES = {Agreement.CONTRADICTED: "bold red", Agreement.UNDECIDED: "", Agreement.REPRODUCED: "bold green"}


@dataclass(frozen=True)
class Reproduction:
    figures: list[RerunFigure]
    differences: list[labs.LabDifference]
    margin: float
    labels: list[str]  # Of either lab's hosts, such as "virtual host".
    invalid: bool  # Whether any comparison of the rerun is.

    @property
    def headline(self) -> str:
        counts = Counter(figure.outcome for figure in self.figures)
        tally = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in reversed(Agreement))
        whole = words.counted(len(self.figures), "published figure")
        labels = f" ({', '.join(self.labels)})" if self.labels else ""
        return f"Of {whole}: {tally}. The margin is {words.share(self.margin)}.{labels}"

    def document(self) -> dict[str, Any]:
        outcomes = (figure.outcome for figure in self.figures)
        worst = min(outcomes, key=list(Agreement).index, default=Agreement.UNDECIDED)
        return {"outcome": worst, "headline": self.headline} | asdict(self)

    def show(self, console: Console) -> None:
        say(console, "How the labs differ" if self.differences else "No recorded fact differs.", "bold")
        for each in self.differences:
            there, here = shown(each.published), shown(each.rerun)
            say(console, f"{each.where}: {each.fact}: {there} there, {here} here")
        places = facts.grouped(self.figures, lambda figure: (figure.host, figure.rerun_host, figure.arm))
        for (host, ours, arm), group in sorted(places.items()):
            console.print()
            say(console, f"{arm}, published on {host} and run again on {ours}", "bold")
            for figure in group:
                say(console, _line(figure), _STYLES[figure.outcome])
        console.print()
        say(console, self.headline, "bold")


def compare(published: Archive, rerun: Archive) -> Reproduction:
    studies = theirs, ours = ArchiveEffects(published.root, own=True), ArchiveEffects(rerun.root, own=True)
    if theirs.id == ours.id:
        raise InputError("Both archives are of the same run, which cannot reproduce itself.")
    settings = [
        (run.baseline, {a.name: a.settings for a in run.arms}) for run in (published.run(), rerun.run())
    ]
    if settings[0] != settings[1]:
        raise InputError("The two archives have different arms, so neither is a rerun of the other.")
    labels = [label for study in studies for own in study.dataset.labels.values() for label in own]
    return Reproduction(
        figures.judge(theirs, ours),
        list(labs.differences(published, rerun)),
        theirs.design.margin,
        list(dict.fromkeys(labels)),
        any(each.verdict is Verdict.INVALID for each in stats.analyse(ours.dataset).comparisons),
    )


def _line(figure: RerunFigure) -> str:
    there, here, change, low, high = map(
        words.percent, (figure.published, figure.rerun, figure.change, figure.low, figure.high)
    )
    parts = [
        f"{figure.outcome}: {figure.cell}: {figure.metric} {there} there, {here} here",
        "" if figure.low is None else f"the effects differ by {change} ({low} to {high})",
        figure.reason,
    ]
    return "; ".join(filter(None, parts))
