"""A page with no scripts, inline CSS or data: images, as Jenkins's Content-Security-Policy demands."""

from functools import partial
from importlib.resources import files

import jinja2
from markupsafe import Markup

from patchlab_analysis.report import words
from patchlab_analysis.report.page import Flame, Forest, Page, Panels, Trend

TREND_WIDTH, TREND_HEIGHT = 84, 18


def templates_of(package: str) -> jinja2.Environment:
    """Templates in which users' text stays text."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else words.plain(value),
    )


def render(page: Page, assets: str) -> tuple[str, dict[str, str]]:
    """The page, and by name the files that it expects in the folder `assets`."""
    needed = {"report.css": (files(__package__) / "templates/report.css").read_text(encoding="utf-8")}
    environment = templates_of(__package__)
    environment.filters.update(
        kind=lambda value: type(value).__name__, drawn=partial(_draw, needed), lines=_lines
    )
    return environment.get_template("report.html.j2").render(page=page, assets=assets), needed


def _draw(needed: dict[str, str], plot: Forest | Panels | Flame) -> str:
    from patchlab_analysis.report.plots import flame, forest, panels  # Only a plot needs Matplotlib.

    name = f"plot-{len(needed):02}.svg"
    match plot:
        case Forest():
            needed[name] = forest.draw(plot)
        case Panels():
            needed[name] = panels.draw(plot)
        case Flame():
            needed[name] = flame.draw(plot)
    return name


def _lines(trend: Trend) -> list[str]:
    """The points of the baseline's line and of the arm's. The first is doubled, so that one alone shows."""
    rounds, values = [*trend.baseline, *trend.arm], [*trend.baseline.values(), *trend.arm.values()]
    first, middle = min(rounds), (min(values) + max(values)) / 2
    across = TREND_WIDTH / (max(rounds) - first or 1)
    down = TREND_HEIGHT / (max(max(values) - min(values), abs(middle) * trend.least_span) or 1)
    lines = [
        [f"{(number - first) * across:.1f},{(middle - value) * down:.1f}" for number, value in line.items()]
        for line in (trend.baseline, trend.arm)
    ]
    return [" ".join(points[:1] + points) for points in lines]
