"""Keeping rare levels and identifiers out of the report. They are renamed before any method sees them."""

import re

import numpy as np
import pandas as pd

FEWEST_SHOWN = 5
FEWEST_KEYS = 20
_MASKED = re.compile(r"\((rare|key) \d+\)")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KEY_ENDINGS = {"id", "key", "uuid", "guid", "pid", "ssn", "iban", "userid", "customerid", "clientid", "rowid"}
_KEY_NAMES = {"customer", "client", "account", "patient", "user", "member", "subject", "borrower", "email"}
_PEOPLE = _KEY_NAMES | {"cust", "person", "applicant", "employee", "student", "household", "loan", "policy"}


def is_masked(level: str) -> bool:
    """Whether a level's name is one of our stand-ins."""
    return bool(_MASKED.fullmatch(level))


def is_named_like_key(name: str) -> bool:
    """Whether a column's name says that it identifies somebody or something, as `customer_id` does."""
    words = [word.lower() for word in _WORDS.findall(name)]
    if len(words) > 1 and words[-1] in ("no", "nr", "number", "name"):
        words.pop()
    return bool(words) and (words[-1] in _KEY_ENDINGS or words[0] == "id" or " ".join(words) in _KEY_NAMES)


def is_key(name: str, distinct: int, rows: int) -> bool:
    """Whether a column with so many values in so many rows is a key. A few dozen `store_id`s are just a category."""
    words = {word.lower() for word in _WORDS.findall(name)}
    personal = bool(words & _PEOPLE) or len(words) == 1
    fewest, largest = (FEWEST_KEYS, 100) if personal else (100, 25)
    return is_named_like_key(name) and distinct >= max(fewest, rows / largest)


def masked_levels(name: str, columns: list[pd.Series]) -> list[str]:
    """Names for the levels of a category, given in each table with the last one's levels. They stay distinct."""
    levels = columns[-1].cat.categories
    counts = sum(np.bincount(column.dropna().cat.codes, minlength=len(levels)) for column in columns)
    rows = np.asarray(counts)
    many_small = len(levels) >= (50 if rows.max() <= 25 else 500)
    if many_small or (len(levels) >= FEWEST_KEYS and is_named_like_key(name)):
        return [f"(key {i})" for i in range(1, len(levels) + 1)]
    numbers = iter(range(1, len(levels) + 1))
    return [
        f"(rare {next(numbers)})" if count < FEWEST_SHOWN or is_masked(level) else level
        for level, count in zip(levels, rows, strict=True)
    ]
