"""The Jinja2 templates in `jobs/templates`. Only numbers, fixed words and escaped text go into them."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from patchlab.paths import BUNDLE
from patchlab.workloads.units import fio_duration, size_text


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(BUNDLE / "jobs" / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.clear()  # None is used, and each rendering would copy them.
    environment.filters.update(size=size_text, duration=fio_duration)
    return environment


def fill(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)
