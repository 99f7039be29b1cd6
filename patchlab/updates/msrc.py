"""The cumulative updates of one Windows product, from the Microsoft Security Response Center's CVRF feed."""

import re
import urllib.request
from calendar import TUESDAY
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from http.client import HTTPException
from typing import TypeVar
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from patchlab import __version__
from patchlab.config.mistakes import suggest
from patchlab.errors import LabError
from patchlab.updates.settings import NullIsAbsent, Windows
from patchlab_analysis.errors import first_mistake

PACIFIC = ZoneInfo("America/Los_Angeles")
_HEADERS = {
    "Accept": "application/json",
    "Cache-Control": "max-age=0",
    "User-Agent": f"patchlab/{__version__}",
}
_VENDOR_FIX = 2
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Versions such as 19041 to 19045 share their updates, and the feed mixes up their build numbers.
_SIBLING_BUILDS = 100
# The feed's dates are whole days.
_OVERLAP = timedelta(days=2)


class _Listed(NullIsAbsent):
    ID: str
    CurrentReleaseDate: datetime

    @property
    def month(self) -> date | None:
        """IDs are 2018-Jan, but also 2018-FEB and 2017-May-B."""
        match = re.match(rf"(\d{{4}})-({'|'.join(_MONTHS)})", self.ID.lower())
        return date(int(match[1]), _MONTHS.index(match[2]) + 1, 1) if match else None


class _Listing(NullIsAbsent):
    value: list[_Listed]


class _Text(NullIsAbsent):
    Value: str = ""


class _Product(_Text):
    ProductID: str


class _Products(NullIsAbsent):
    FullProductName: list[_Product] = []


class _Remediation(NullIsAbsent):
    Type: int
    Description: _Text = _Text()
    ProductID: list[str] = []
    SubType: str = ""
    FixedBuild: str = ""


class _Vulnerability(NullIsAbsent):
    Remediations: list[_Remediation] = []


class _Document(NullIsAbsent):
    DocumentTitle: _Text
    ProductTree: _Products = _Products()
    Vulnerability: list[_Vulnerability] = []


P = TypeVar("P", bound=NullIsAbsent)


@dataclass(frozen=True)
class Cumulative:
    kb: str
    ubr: int
    document: str
    released: date | None  # Its Patch Tuesday. None for an out-of-band update, which the feed does not date.


def patch_tuesday(month: date) -> datetime:
    """The second Tuesday, at 10:00 Pacific time."""
    eighth = month.replace(day=8)
    return datetime.combine(eighth + timedelta((TUESDAY - eighth.weekday()) % 7), time(10), PACIFIC)


def last_patch_tuesday(now: datetime) -> datetime:
    today = now.astimezone(PACIFIC).date()
    this_month = patch_tuesday(today)
    return this_month if this_month <= now else patch_tuesday(today.replace(day=1) - timedelta(1))


def cumulative_updates(
    windows: Windows, checked: datetime | None, now: datetime
) -> tuple[list[Cumulative], dict[str, str], list[Cumulative]]:
    """From the month of the look at `checked` on, and from any document revised since. Oldest first.

    Also the current security updates for which the feed gives no revision, each with its document.
    And what each month since `checked` names, where that is only a later month's update.
    """
    due = last_patch_tuesday(now).date()
    revised = checked.date() - _OVERLAP if checked else date.max
    last_month_seen = min(due, last_patch_tuesday(checked or now).date()).replace(day=1)
    listed = [
        each
        for each in _read(_Listing, f"{windows.feed}/updates").value
        if (each.month or date.min) >= last_month_seen or each.CurrentReleaseDate.date() >= revised
    ]
    recent: list[int] = []
    found: dict[int, Cumulative] = {}
    unplaced: dict[str, str] = {}
    replaced = []
    products: set[str] = set()
    is_published = False
    # Revisions put later updates into old documents, so where two name one update, the later month is right.
    for each in sorted(listed, key=lambda each: each.month or date.min):
        document = _read(_Document, f"{windows.feed}/cvrf/{quote(each.ID, safe='')}")
        tuesday = patch_tuesday(each.month) if each.month else None
        released = tuesday.date() if tuesday and tuesday <= now else None
        updates, others = _updates(document, each.ID, released, windows)
        if released in (None, due):  # This month's update holds all those of earlier months.
            unplaced |= dict.fromkeys(others, each.ID)
        recent += [update.ubr for update in updates if (each.month or date.min) >= last_month_seen]
        for update in updates:
            earlier = found.get(update.ubr)
            if update.released and checked and earlier and (earlier.released or date.min) >= checked.date():
                replaced.append(earlier)
            if update.released or not earlier:
                found[update.ubr] = update
        if released == due:
            products |= {product.Value for product in document.ProductTree.FullProductName}
            is_published |= bool(updates)
    if not is_published:
        raise LabError(_why_nothing(windows, due, now, products))
    # Older documents are revised all the time, which must not make their months new.
    return [found[ubr] for ubr in sorted(found) if ubr >= min(recent)], unplaced, replaced


def _read(kind: type[P], url: str) -> P:
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=_HEADERS), timeout=120) as answer:
            return kind.model_validate_json(answer.read().decode("utf-8-sig", "replace"))
    except ValidationError as error:
        raise LabError(f"{url} is not in the feed's format: {first_mistake(error)}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise LabError(f"{url} cannot be read: {error}") from None


def _updates(
    document: _Document, name: str, released: date | None, windows: Windows
) -> tuple[list[Cumulative], list[str]]:
    """The month's update is the one that fixes most. Any later revision came out of band."""
    products = document.ProductTree.FullProductName
    own = {product.ProductID for product in products if _plain(product.Value) == _plain(windows.product)}
    fixes: Counter[tuple[str, int]] = Counter()
    named = set()
    for fix in (fix for each in document.Vulnerability for fix in each.Remediations):
        kb = re.fullmatch(r"(?:KB)?(\d{6,8})", fix.Description.Value.strip())
        # This leaves out previews, hotpatches and servicing stack updates, which have subtypes of their own.
        is_security_update = fix.Type == _VENDOR_FIX and _plain(fix.SubType) == "securityupdate"
        if not (kb and is_security_update and own.intersection(fix.ProductID)):
            continue
        build = re.fullmatch(r"10\.0\.(\d+)\.(\d+)", fix.FixedBuild.strip())
        if build and abs(int(build[1]) - windows.build[0]) <= _SIBLING_BUILDS:
            fixes[f"KB{kb[1]}", int(build[2])] += 1
        named.add(f"KB{kb[1]}")
    unplaced = sorted(named - {kb for kb, _ in fixes})
    if not fixes:
        return [], unplaced
    (monthly, ubr), *others = sorted(fixes, key=lambda key: (-fixes[key], key[1]))
    later = [Cumulative(kb, own_ubr, name, None) for kb, own_ubr in others if own_ubr > ubr]
    return [Cumulative(monthly, ubr, name, released), *later], unplaced


def _plain(text: str) -> str:
    return "".join(text.lower().split())


def _why_nothing(windows: Windows, due: date, now: datetime, products: set[str]) -> str:
    lack = (
        f"{windows.feed} lists no cumulative update of {due} for {windows.product}, build {windows.build[0]}."
    )
    if now.astimezone(PACIFIC).date() == due or not products:
        lack += " The feed may be late: try again later."
    if _plain(windows.product) in map(_plain, products):
        return f"{lack} Check `build`."
    return f"{lack} Check `product`. {suggest(windows.product, sorted(products))}" if products else lack
