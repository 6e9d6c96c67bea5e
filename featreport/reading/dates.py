"""Dates and times as people write them, and whether a column of text is made of them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .typed_column import Notation, TypedColumn
from .values import FEW_VALUES, Floats, Mask, Undecided, Values, as_mask, extract, matches, to_floats

USUAL_LAST_YEAR = 2049

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_TIME = rf"(?:(?:t|,? |:){_CLOCK} ?(?:z|utc|gmt)?(?:(?P<east>[-+]\d\d):?(?P<east_minutes>\d\d)?)?)?$"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_IN_EITHER_ORDER = rf"^(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<year>\d{{4}}|\d\d){_TIME}"
_IN_ONE_ORDER = (
    rf"^(?P<year>\d{{4}})[-/.년年] ?(?P<month>\d\d?)[-/.월月] ?(?P<day>\d\d?)[.일日]?{_TIME}",
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH}[-/, ]*(?P<year>\d{{4}}|\d\d){_TIME}",
    rf"{_WEEKDAY}{_MONTH}[- ]{_DAY}[-, ]+(?P<year>\d{{4}}|\d\d){_TIME}",
    rf"^{_MONTH}[-, ]*(?P<year>\d{{4}})$",
)
_MONTH_ONLY = (
    r"^(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])$",
    r"^(?P<month>0?[1-9]|1[0-2])[-/](?P<year>(?:19|20)\d\d)$",
)
# Such as 1.2.10, which is likelier the version of a program than a date.
_VERSION = r"^(\d\.\d+|\d+\.\d)\.\d\d$"


class DateSpellings:
    """The distinct values of a column as dates, read both day first and month first.

    Two-digit years fall in the century that ends with `last_year`, which the first of them decide unless it is given.
    `days[True]` holds each value's days since 1970 with the day first, and `days[False]` with the month first. `shaped`
    marks the values that look like dates, and `ordered` those of them, such as 01/02/2024, in which the order matters.
    """

    def __init__(self, values: Values, last_year: int | None = None) -> None:
        self.values = values
        self.last_year = last_year
        self.texts = texts = pc.utf8_lower(values.plain)
        self.shaped = np.zeros(len(texts), dtype=bool)
        self.short_year = self.shaped.copy()
        self.days = {order: np.full(len(texts), np.nan) for order in (True, False)}
        self.ordered = matches(texts, _IN_EITHER_ORDER) & ~matches(texts, _VERSION)
        self._take(_IN_EITHER_ORDER, self.ordered)
        for pattern in _IN_ONE_ORDER:
            self._take(pattern, matches(texts, pattern))
        for pattern in _MONTH_ONLY:
            # Seasons such as 2011-12 and 2012-13 are categories, so every such value must be a month.
            months = matches(texts, pattern)
            if months.any() and not (matches(texts, r"\d") & ~months & ~self.shaped).any():
                self._take(pattern, months)

    def _take(self, pattern: str, mask: Mask) -> None:
        """Read the values that match this pattern."""
        if not mask.any():
            return
        parts = extract(self.texts.filter(mask), pattern)
        year, month, day = _number(parts, "year"), _month(parts), _number(parts, "day", 1)
        self.shaped |= mask
        self.short_year[mask] = short = as_mask(pc.equal(pc.utf8_length(parts["year"]), 2))
        if short.any():
            self.last_year = self.last_year or _last_year(year[short])
            year = np.where(short, _full_year(year, self.last_year), year)
        time = _hours(parts) / 24 if "hour" in parts else 0
        self.days[True][mask] = days = _days(year, month, day) + time
        self.days[False][mask] = _days(year, day, month) + time if pattern == _IN_EITHER_ORDER else days

    def are_dates(self) -> bool:
        return self.values.mostly(~np.isnan(self.days[True]) | ~np.isnan(self.days[False]))

    def read(self, given: bool | None, likely: bool | None) -> TypedColumn:
        """Read in the `given` order, else the one that the column shows, else the `likely` one."""
        day_first, order, notes = None, "", []
        if not np.array_equal(self.days[True], self.days[False], equal_nan=True):
            day_first = self._order(likely) if given is None else given
            order = " with the day first" if day_first else " with the month first"
            notes.append(f"Read as dates{order}.")
        if self.last_year and self.short_year.any():
            notes.append(f"Two-digit years are read as {self.last_year - 99} to {self.last_year}.")
        column = self.values.as_column("date", self.days[bool(day_first)], notes, order)
        return replace(column, notation=Notation(day_first=day_first, last_year=self.last_year))

    def _order(self, likely: bool | None) -> bool:
        """Whether the day comes first: as more cells need it, or else as is `likely`."""
        values = self.values
        day_only = ~np.isnan(self.days[True]) & np.isnan(self.days[False])
        month_only = ~np.isnan(self.days[False]) & np.isnan(self.days[True])
        if day_only.any() or month_only.any():
            day_first = values.rows(day_only) >= values.rows(month_only)
            self._refuse_half_converted(day_only | month_only)
        elif likely is not None:
            day_first = likely
        elif matches(self.texts, r"^\d+\.")[self.ordered].all():  # nobody puts the month first between points
            day_first = True
        else:
            raise Undecided(
                f"{values.quote(self.ordered & (self.days[True] != self.days[False]))}, which could have the day or "
                "the month first. Settle it with --day-first or --no-day-first."
            )
        self._refuse_year_first(self.days[day_first])
        return day_first

    def _refuse_half_converted(self, certain: Mask) -> None:
        """A spreadsheet in another locale turns days up to 12 into months, and leaves the other dates as text."""
        converted = self.shaped & ~self.ordered
        early = matches(self.texts, r"^\d{4}-\d\d-(0\d|1[0-2])")
        if converted.sum() > FEW_VALUES // 2 and early[converted].all() and certain[self.ordered].all():
            raise InputError(
                f"{self.values.quote(self.ordered)}, while every date with a day up to 12 is stored in another way. "
                "A spreadsheet may have swapped their days and months. Export the dates again as YYYY-MM-DD."
            )

    def _refuse_year_first(self, days: Floats) -> None:
        """24/01/31 is also 31 January 2024, which is likelier if the dates then lie much closer together."""
        short = self.ordered & self.short_year
        if not short.any():
            return
        parts = extract(self.texts.filter(short), _IN_EITHER_ORDER)
        year_first = _days(_full_year(_number(parts, "day")), _number(parts, "month"), _number(parts, "year"))
        if np.ptp(year_first) * 2 < np.ptp(days[short]):
            raise InputError(
                f"{self.values.quote(short)}, which could have the year first. Write the years with four digits, "
                "or, if the year is last, give --day-first or --no-day-first."
            )


def clock_hours(values: Values) -> Floats:
    """Each value as hours since midnight, or NaN where it is not a time of day."""
    texts = pc.utf8_lower(values.plain)
    pattern = f"^{_CLOCK}$"
    mask = matches(texts, pattern)
    hours = np.full(len(texts), np.nan)
    if mask.any():
        hours[mask] = _hours(extract(texts.filter(mask), pattern))
    return hours


def read_clock(values: Values) -> TypedColumn:
    """A column of times such as 13:05."""
    notes = ["Times are read as hours, with minutes after the first colon."]
    return values.as_column("clock", clock_hours(values), notes)


def compact_days(numbers: Floats) -> Floats | None:
    """Days since 1970, if every number is a date of this century or the last, written YYYYMMDD."""
    for part in (numbers[:1], numbers):  # The first number rules out most columns at no cost.
        if ((part < 1900_00_00) | (part > 2100_00_00) | (part > np.floor(part))).any():
            return None
    digits = np.nan_to_num(numbers)
    days = _days(digits // 1_00_00, digits // 100 % 100, digits % 100)
    return days if np.array_equal(np.isnan(days), np.isnan(numbers)) else None


def _number(parts: dict[str, pa.Array], name: str, default: float = 0) -> Floats:
    if name not in parts:
        return np.full(len(next(iter(parts.values()))), float(default))
    return np.nan_to_num(to_floats(parts[name], as_mask(pc.not_equal(parts[name], ""))), nan=default)


def _month(parts: dict[str, pa.Array]) -> Floats:
    named = pc.index_in(parts["month"], pa.array(_MONTHS, parts["month"].type))
    return _number(parts, "month") if named.null_count else np.array(named, dtype=float) + 1


def _full_year(year: Floats, last: int = USUAL_LAST_YEAR) -> Floats:
    return last - (last - year) % 100


def _last_year(short: Floats) -> int:
    """The end of a century that keeps these years together, as 45 and 55 are among dates of birth."""
    years = np.unique(_full_year(short))
    # The hundred years form a circle, which is cut in its widest gap if that is far wider than the usual cut.
    gaps, usual_cut = np.diff(years), years[0] + 100 - years[-1]
    if not len(gaps) or gaps.max() <= 2 * usual_cut:
        return USUAL_LAST_YEAR
    return int(years[gaps.argmax()] + gaps.max() // 2)


def _hours(parts: dict[str, pa.Array]) -> Floats:
    """Hours since midnight, in UTC if the time says how far east of it it is."""
    hour = _number(parts, "hour")
    hour = np.where(matches(parts["half"], "m"), hour % 12 + 12 * matches(parts["half"], "p"), hour)
    east = _number(parts, "east")
    offset = east + np.copysign(_number(parts, "east_minutes"), east) / 60
    return hour + _number(parts, "minute") / 60 + _number(parts, "second") / 3600 - offset


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, and NaN where the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    start, end = (each.astype("M8[M]").astype("M8[D]").astype(float) for each in (months, months + 1))
    return np.where((month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start), start + day - 1, np.nan)
