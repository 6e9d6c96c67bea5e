"""Read a SAS, SPSS or Stata file, with its dates and value labels."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from ..errors import InputError
from ..prose import count
from .limits import check_size
from .typed_column import Reading
from .values import Floats
from .words import spell

DAY = 86_400
HOUR = 3_600

# A date is stored as a count of some unit, and its display format alone tells which. The first match counts.
_SAS = {
    r"TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|(IS|[BE])8601(T[MXZ]|LZ)": "time",
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*"
    r"|(IS|[BE])8601(D[NTXZ]|LX)|[A-Z]{3}DFDT": "second",
    r"DATE|DAY|DOWNAME|JUL(DAY|IAN)|MON(NAME|TH|YY)|QTRR?|YEAR|YYMON|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|NLDATE\w*"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYWEEK[UVW]|(IS|[BE])8601DA|PDJUL[GI]|NENGO|MINGUO|H(EB)?DATE"
    r"|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)": "day",
}
_SPSS = {r"[DM]?TIME": "time", r"[AEJS]?DATE|DATETIME|YMDHMS|(Q|MO|WK)YR": "spss second"}
_STATA = {
    r"%-?t[cC][HhMS:._sapmAP]+": "stata time",
    r"%-?t[cC].*": "millisecond",
    r"%-?t?d.*": "day",
    **{rf"%-?t{unit[0]}.*": unit for unit in ("week", "month", "quarter", "half", "year")},
}
_PACKAGES: dict[str, tuple[Callable[..., Any], dict[str, str]]] = {
    ".sas7bdat": (pyreadstat.read_sas7bdat, _SAS),
    ".xpt": (pyreadstat.read_xport, _SAS),
    ".dta": (pyreadstat.read_dta, _STATA),
    ".sav": (pyreadstat.read_sav, _SPSS),
    ".zsav": (pyreadstat.read_sav, _SPSS),
}


def _after(origin: str, seconds: Floats) -> Any:
    known = np.where(np.abs(seconds) < 1e14, seconds, np.nan)
    return np.datetime64(origin, "ms") + np.round(known * 1000).astype("m8[ms]")


def _months(months: Floats) -> Any:
    return (np.datetime64("1960-01") + np.floor(months).astype("m8[M]")).astype("M8[ms]")


_UNITS: dict[str, Callable[[Floats], Any]] = {
    "time": lambda seconds: seconds / HOUR,
    "stata time": lambda milliseconds: milliseconds / 1000 % DAY / HOUR,
    "millisecond": lambda milliseconds: _after("1960", milliseconds / 1000),
    "second": lambda seconds: _after("1960", seconds),
    "spss second": lambda seconds: _after("1582-10-14", seconds),
    "day": lambda days: _after("1960", days * DAY),
    "week": lambda weeks: _months(weeks // 52 * 12) + (weeks % 52).astype("m8[W]"),  # Stata's years have 52 weeks.
    "month": _months,
    "quarter": lambda quarters: _months(3 * quarters),
    "half": lambda halves: _months(6 * halves),
    "year": lambda years: _months(12 * (years - 1960)),
}


def read_statistical(path: Path, encoding: str | None) -> tuple[pd.DataFrame, list[Reading], dict[str, pd.Series]]:
    """The table, with dates as dates, times as hours, and codes as the categories that their labels name.

    Also the notes, and the stored codes of each column that has labels.
    """
    read, formats = _PACKAGES[path.suffix.lower()]
    try:
        _, meta = read(path, metadataonly=True, encoding=encoding)
        # A transport file does not count its rows, but they all have one length.
        rows = meta.number_rows or path.stat().st_size // max(1, sum(meta.variable_storage_width.values()))
        check_size(rows, meta.number_columns)
        # pyreadstat knows only some of the date formats.
        frame, meta = read(path, disable_datetime_conversion=True, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"The file {path.name!r} cannot be read: {error}. If its text is at fault, name the --encoding."
        ) from None
    readings, codes = [], {}
    for name, storage in meta.readstat_variable_types.items():
        if storage != "string" and frame[name].dtype == object:  # whole numbers with gaps
            frame[name] = frame[name].astype(float)
        shown = meta.original_variable_types.get(name) or ""
        unit = next((unit for each, unit in formats.items() if re.fullmatch(rf"({each})[\d.]*", shown)), None)
        if unit and storage != "string":
            frame[name] = _UNITS[unit](frame[name].to_numpy(float))
            if unit.endswith("time"):
                readings.append(Reading(name, "Times are read as hours."))
        elif labels := meta.variable_value_labels.get(name):
            codes[name] = frame[name]
            frame[name], note = _labelled(name, frame[name], labels)
            readings.append(note)
    return frame, readings, codes


def _labelled(name: str, column: pd.Series, labels: Mapping[Any, str]) -> tuple[pd.Series, Reading]:
    """Categories, unless the labels only mark points of a scale or amount, or its codes for no answer."""
    present = set(column.dropna().unique())
    bare = present - labels.keys()
    only_ends_are_labelled = len(present) == 3 and bare == {sorted(present)[1]}
    is_scale = len(bare) > max(1, len(present) / 4) or only_ends_are_labelled
    if column.dtype.kind not in "iuf" or not is_scale:
        levels = {value: labels.get(value) or spell(value) for value in present}
        return column.map(levels).astype("category"), Reading(name, "Read as categories, named by its value labels.")
    unanswered = column.isin([value for value in present - bare if _is_code_for_no_answer(value, labels, bare)])
    note = "Read as numbers, because only some of its values have labels."
    if gaps := int(unanswered.sum()):
        note += f" Read as gaps: {count(gaps, 'cell')} with a labelled code that lies outside the other values."
    return column.mask(unanswered), Reading(name, note, made_gaps=gaps > 0)


def _is_code_for_no_answer(value: float, labels: Mapping[Any, str], unlabelled: set[float]) -> bool:
    """Surveys write a refusal as a negative number, or as one such as 99 or 888 well above the scale."""
    if re.search(r"\d", labels[value]):
        return False  # A label such as "99 or older" names an amount.
    if value < 0 <= min(unlabelled) and -value not in labels:  # Where +3 has a label too, -3 is the end of a scale.
        return True
    return value > max(unlabelled) + 2 and re.fullmatch(r"9*[6-9]|7+|8+", spell(float(value))) is not None
