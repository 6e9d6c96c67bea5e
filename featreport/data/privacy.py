"""Keeping rare levels and identifiers out of the report. They are renamed before any method sees them."""

import re

import numpy as np
import pandas as pd

FEWEST_SHOWN = 5
FEWEST_KEYS = 20
EMAIL = re.compile(r".*[\w+-]@[\w-]+\.\w\w.*")
_MASKED = re.compile(r"\((rare|key) \d+\)")
_WORDS = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")
_KEY_ENDINGS = {"id", "key", "uuid", "guid", "pid", "rowid"}
_PERSONAL_ENDINGS = {"ssn", "iban", "mrn", "userid", "customerid", "clientid", "patientid", "passport"}
_NUMBERS = {"no", "nr", "num", "number", "name", "code"}
_KEY_NAMES = {"customer", "client", "account", "patient", "user", "member", "subject", "borrower", "email"}
_PEOPLE = _KEY_NAMES | {"cust", "person", "applicant", "employee", "student", "household", "loan", "policy", "phone"}
# A word for a person with a word for a number, in languages that join or order them otherwise than English does.
_FOREIGN_KEY = re.compile(
    r"(kunden|patienten|personal|mitglieds|konto|klant|kund|pati[eë]nt)\W?(nummer|nr|id)\b"
    r"|\b(id|n|no|nr|num|num[eé]ro|número|c[oó]digo|codice|code) (de |do |del )?"
    r"(client|pa[ctz][ij]ent|klient|usu[aá]rio)"
    r"|(номер|код|id) (клиента|пациента|сч[её]та|телефона)"
    r"|(고객|회원|환자|사원|계좌|전화|주민등록"
    r"|顧客|会員|患者|社員|口座|電話|客户|客戶|用户|会员|病人|电话|身份证)"
    r" ?(번호|番号|编号|編號|号|號|id)"
)


def is_masked(level: str) -> bool:
    """Whether a level's name is one of our stand-ins."""
    return bool(_MASKED.fullmatch(level))


def words_of(name: str) -> list[str]:
    """A column's name as words in lower case, whether it is written `customer_id` or `CustomerID`."""
    return [word.lower() for word in _WORDS.findall(name)]


def is_named_like_key(name: str) -> bool:
    """Whether a column's name says that it identifies somebody or something, as `store_id` does."""
    words = words_of(name)
    if len(words) > 1 and words[-1] in _NUMBERS:
        words.pop()
    return bool(words) and (words[-1] in _KEY_ENDINGS or words[0] == "id" or is_named_like_person_key(name))


def is_named_like_person_key(name: str) -> bool:
    """Whether it says that the column identifies somebody, as `patient`, `customer_id` and `Kundennummer` do."""
    *first, last = words = words_of(name) or [""]
    if not first and last in _KEY_NAMES:
        return True
    whose = first[-2:-1] if first[-1:] == ["full"] else first[-1:]
    if last in _KEY_ENDINGS | _NUMBERS - {"code", "name"} and _PEOPLE.intersection(whose):
        return True
    named = last in ("code", "name") and bool((_KEY_NAMES - {"subject", "account"}).intersection(whose))
    return named or last in _PERSONAL_ENDINGS or bool(_FOREIGN_KEY.search(" ".join(words)))


def is_key(name: str, distinct: int, rows: int) -> bool:
    """Whether a column with so many values in so many rows is a key. A few dozen `store_id`s are just a category."""
    personal = is_named_like_person_key(name) or len(words_of(name)) == 1
    fewest, largest = (FEWEST_KEYS, 100) if personal else (100, 25)
    return is_named_like_key(name) and distinct >= max(fewest, rows / largest)


def masked_levels(name: str, columns: list[pd.Series], personal: bool) -> list[str]:
    """Names for the levels of a category, given in each table with the last one's levels. They stay distinct."""
    levels = columns[-1].cat.categories
    counts = sum(np.bincount(column.dropna().cat.codes, minlength=len(levels)) for column in columns)
    rows = np.asarray(counts)
    many_small = len(levels) >= (50 if rows.max() <= 25 else 500)
    if personal or many_small or (len(levels) >= FEWEST_KEYS and is_named_like_key(name)):
        return [f"(key {i})" for i in range(1, len(levels) + 1)]
    numbers = iter(range(1, len(levels) + 1))
    return [
        f"(rare {next(numbers)})" if count < FEWEST_SHOWN or is_masked(level) or EMAIL.fullmatch(level) else level
        for level, count in zip(levels, rows, strict=True)
    ]
