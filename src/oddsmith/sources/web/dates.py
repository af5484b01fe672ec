"""When a page says that it was written. Doubt always makes it later, or undated."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from oddsmith.core.base import fold
from oddsmith.core.errors import BadInput, quoted
from oddsmith.core.times import end_of, read_day, read_instant

_EVENT = "published|posted|created|issued|modified|updated?|updates|revised|edited"
_DATE_KEY = re.compile(
    "(og|article|ogarticle|dc|dcterms|citation|parsely|sailthru)?"
    f"(date(time)?|lastmod|(date|last)?({_EVENT})(date|time|datetime|at|on)?"
    "|(pub|publish|publication|creation|mod|modification|revision)(date|time|datetime))"
)
_NO_DATE = {"", "null", "~", "true", "false", "yes", "no"}  # `published: true` marks a draft done
_CLOCK = re.compile(
    r"(?P<day>.+?)(?:T|[ ,]+(?:at )?)(?P<hour>\d{1,2}):(?P<rest>\d\d(?::\d\d)?)(?:\.\d+)?"
    r" ?(?P<half>[AP]M)? ?(?:(?:UTC|GMT)?(?P<offset>[+-]\d\d:?\d\d))? ?(?P<zone>[A-Z]{1,5})?",
    re.I,
)


def is_date_key(key: str) -> bool:
    """Like `date`, `lastmod`, `dateModified` or `article:published_time`."""
    return bool(_DATE_KEY.fullmatch(fold(key)))


def latest(spellings: Iterable[str]) -> datetime | None:
    """One that cannot be read is `BadInput`, since it may be the latest."""
    given = (" ".join(spelling.split()) for spelling in spellings)
    return max((_read(text) for text in given if text.lower() not in _NO_DATE), default=None)


def stated(*spellings: str | None) -> datetime | None:
    """As `latest`, for dates that the user cannot correct."""
    with suppress(BadInput):
        return latest(filter(None, spellings))
    return None


def _read(text: str) -> datetime:
    """A day, or a time in no known zone, stands for the end of that day in UTC."""
    if len(text) > 100:
        raise BadInput(f"{quoted(text)} is not a date. Write it as YYYY-MM-DD.")
    if re.fullmatch(r"1\d{9}(\d{3})?", text):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC)
    with suppress(BadInput):
        return read_instant(text)
    if not (clock := _CLOCK.fullmatch(text)):
        return end_of(read_day(text))
    day, hour = read_day(clock["day"]), int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    zone = (clock["offset"] or clock["zone"] or "").replace(":", "")
    with suppress(ValueError, OverflowError):
        instant = parsedate_to_datetime(f"{day:%d %b %Y} {hour:02}:{clock['rest']} {zone}")
        if instant.tzinfo:
            return instant.astimezone(UTC)
    return end_of(day)
