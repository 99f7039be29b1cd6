"""Bisection over a list of suspects, where a measurement may fail to tell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Answer = Literal["slower", "not slower", "undecided", "invalid", "skipped"]


@dataclass(frozen=True)
class BisectStep:
    """One run: the first `before` suspects against the first `after`."""

    before: int
    after: int
    archive: str
    answer: Answer
    slower: list[str]  # Each host and cell that shows the regression, with its change.
    others: list[str]  # Those that regressed at first, and do not show it here.


@dataclass
class Conclusion:
    status: Literal["confirmed", "unconfirmed", "undecided", "invalid"]
    suspects: list[str]
    steps: list[BisectStep] = field(default_factory=list)
    fault: str = ""  # Why the archive is no ground for a search.

    @property
    def culprit(self) -> str | None:
        return self.suspects[0] if self.status == "confirmed" else None

    @property
    def unexplained(self) -> list[str]:
        return self.steps[-1].others if self.culprit else []

    @property
    def summary(self) -> str:
        if self.fault:
            return f"Cannot bisect: {self.fault}"
        names, last = ", ".join(self.suspects), self.steps[-1]
        if self.status == "undecided" and last.answer == "slower":
            return f"The cause is among {names}. The states between them do not build or boot."
        if last.answer == "skipped":
            return f"Cannot tell, since the slow state does not build or boot. Still suspected: {names}."
        return {
            "confirmed": f"{names} causes the regression: {'; '.join(last.slower)}.",
            "unconfirmed": f"No culprit: the search led to {names}, but a fresh run does not bear that out. "
            "Several changes may share the loss, or it does not recur.",
            "undecided": f"Cannot tell. Still suspected: {names}. To measure more, raise --tries.",
            "invalid": f"Cannot tell, since {last.archive} is invalid. Still suspected: {names}. "
            "To try that step again, delete its folder.",
        }[self.status]


def search(names: list[str], measure: Callable[[str, int, int, int], BisectStep], tries: int) -> Conclusion:
    """`measure` takes a run's purpose, the numbers of suspects in its two arms, and which try this is."""
    steps: list[BisectStep] = []

    def ask(purpose: str, before: int, after: int) -> Answer:
        for attempt in range(1, tries + 1):
            steps.append(measure(purpose, before, after, attempt))
            if steps[-1].answer != "undecided":
                break
        return steps[-1].answer

    good, bad, skipped = 0, len(names), set[int]()
    while untried := set(range(good + 1, bad)) - skipped:
        middle = min(sorted(untried), key=lambda count: abs(count - (good + bad + 1) // 2))
        answer = ask("first", 0, middle)
        if answer in ("undecided", "invalid"):
            return Conclusion(answer, names[good:bad], steps)
        if answer == "skipped":
            skipped.add(middle)
        else:
            good, bad = (good, middle) if answer == "slower" else (middle, bad)
    # The search only ever picks a survivor, so its own runs are no evidence against that one.
    answer = ask("confirm", good, bad)
    if answer == "slower":
        return Conclusion("confirmed" if bad - good == 1 else "undecided", names[good:bad], steps)
    if answer == "not slower":
        return Conclusion("unconfirmed", names[good:bad], steps)
    return Conclusion("undecided" if answer == "undecided" else "invalid", names[good:bad], steps)
