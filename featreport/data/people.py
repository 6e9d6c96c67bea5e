"""Columns that name people, told by their values or by their names."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .privacy import EMAIL, FEWEST_KEYS, is_named_like_person_key, words_of
from .rows import Array

FEWEST_PEOPLE = 10
LEVELS_READ = 500
UNIX_TIMES = (0.6e9, 2.1e9)

_PHONE = re.compile(r"(?!.*[09]{3}\D.*[09]{3}$)(?!\d{4}-\d\d-\d\d)\+?(?:[ ().\-/]{0,2}\d){9,19}")
_CODE = re.compile(
    r"(?!\d{4}-\d\d-\d\d)(?=.*[^\W\d])[\w#/-]*\d{5}[\w/-]*|\d{7,}|(?=.*\d)[\da-fA-F-]{16,}|[A-Z]{2}\d\d[A-Z\d ]{11,}"
    r"|[A-Z]{1,3}( \d\d){3,} ?[A-Z]?"
)
_SERIAL = re.compile(r"[^\W\d_]{1,4}[ #_-]?(?!19|20)\d{4}")
_ADDRESS = re.compile(
    r"(?i)\d+\w? .+ (st|street|ave|avenue|rd|road|lane|ln|dr|drive|blvd|way)\b.*|(\d{1,3}\.){3}\d{1,3}"
)
_NAME = re.compile(r"[^\W\d][\w'’.-]*,?( [^\W\d][\w'’.-]*){1,4}")
# Names that begin with one of the commonest Korean, Chinese or Japanese surnames, and Slavic surnames' endings.
_SURNAMED = re.compile(
    r"[김이박최정강조윤장임한오서신권황안송류전홍][가-힣](?![시군구동도읍면])[가-힣]"
    r"|[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林高罗羅郑鄭]\w{1,2}(?<![市县縣区區省州])"
    r"|(佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤|吉田|山田|佐々木|松本|井上|木村).+"
    r"|(?=.* ).*\w\w(ов|ев|ин|ова|ева|ина|вич|вна|енко)\b.*"
)
_COMMON_NAMES = frozenset(
    """
    james john robert michael william david richard joseph thomas christopher daniel matthew anthony mark paul steven
    andrew kevin brian peter jason ryan eric alex adam tom bob bill mike jim joe jack ben sam chris dave frank henry
    mary patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa nancy emily michelle laura amy anna
    emma olivia sophie julia jane alice helen kate grace carol ann eve maria maría jose josé juan carlos luis ana pedro
    joão marco giuseppe giulia pierre jean marie hans klaus jan lukas stefan piotr ivan olga elena mohammed muhammad
    ahmed ali fatima omar aisha priya raj amit wei
    george edward charles kenneth timothy stephen jeffrey gary jacob nicholas jonathan scott benjamin samuel patrick ian
    neil keith simon oliver harry liam noah margaret sandra ashley donna amanda melissa deborah stephanie rebecca sharon
    angela nicole rachel catherine ruth joan sue hannah claire chloe mia andreas thorsten jürgen wolfgang sabine petra
    monika antonio manuel francisco miguel carmen lucia luca francesco nicolas philippe nathalie isabelle lars erik sven
    anders ingrid mehmet mustafa ayşe hassan ibrahim yusuf rahul anil sunita deepak hiroshi yuki kwame chidi ngozi thabo
    smith johnson williams brown jones miller davis wilson anderson taylor moore martin lee thompson harris clark lewis
    walker evans doe garcia garcía rodriguez martinez hernandez lopez gonzalez perez silva santos rossi dubois müller
    schmidt schneider fischer weber meyer nowak kowalski kim park chen wang li zhang liu nguyen patel singh kumar khan
    robinson wright hughes edwards roberts turner phillips campbell murphy kelly allen nelson mitchell carter collins
    stewart morris cooper sanchez ramirez torres fernandez ferreira oliveira russo bianchi wagner becker hoffmann jansen
    hansen johansson novak yilmaz sharma gupta shah tanaka suzuki sato choi tran okafor adeyemi mensah dlamini mwangi
    """.split()  # noqa: SIM905
)
_NAME_WORDS = {
    "fullname",
    "firstname",
    "lastname",
    "surname",
    "vorname",
    "nachname",
    "apellido",
    "prénom",
    "фио",
    "фамилия",
}
_NAME_WORDS |= {"이름", "성명", "고객명", "환자명", "氏名", "姓名"}
_THINGS = {"zip", "zipcode", "postal", "postcode", "fips", "sku", "product", "item", "model", "store", "branch"}
_WHOSE = {"full", "first", "last", "given", "family", "contact", "doctor", "physician", "agent", "owner", "manager"}


def personal_evidence(name: str, column: pd.Series) -> str | None:
    """Why a category or a number column seems to name people, in words that follow its name in a sentence."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        return _of_texts(name, levels[:: len(levels) // LEVELS_READ + 1].tolist())
    values = column.to_numpy()
    if values[0] % 1 > 0 or (abs(values[0]) < 1e6 and not is_named_like_person_key(name)):
        return None
    values = values[:100_000]
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < FEWEST_PEOPLE or np.any(distinct % 1):
        return None
    if is_named_like_person_key(name):
        return "is named like a person's key"
    return (
        "holds long numbers of one length, as phone or customer numbers are"
        if _are_keys(distinct, len(values))
        else None
    )


def _of_texts(name: str, levels: Sequence[str]) -> str | None:
    def share(pattern: re.Pattern[str]) -> float:
        return sum(bool(pattern.fullmatch(level)) for level in levels) / max(len(levels), 1)

    if share(EMAIL) >= 0.3:
        return "holds e-mail addresses"
    if share(_PHONE) >= 0.7:
        return "holds phone numbers, or numbers as long"
    if share(_ADDRESS) >= 0.7:
        return "holds addresses"
    words = words_of(name)
    named = bool(_NAME_WORDS & {*words, "".join(words)}) or ("name" in words and bool(_WHOSE & set(words)))
    known = np.mean([not _COMMON_NAMES.isdisjoint(re.split(r"[\W\d_]+", level.lower())) for level in levels] or [False])
    shaped, many = share(_NAME) >= 0.8, len(levels) >= FEWEST_PEOPLE
    if (
        named
        or (len(levels) >= 3 and known >= (0.25 if shaped and many else 0.6))
        or (many and share(_SURNAMED) >= 0.6)
    ):
        return "holds people's names"
    if is_named_like_person_key(name) and (
        len(words) > 1 or (len(levels) >= FEWEST_KEYS and words != ["subject"]) or (many and _are_numbered(levels))
    ):
        return "is named like a person's key"
    is_serial = len(levels) >= FEWEST_KEYS and share(_SERIAL) >= 0.9 and len({level[0] for level in levels}) == 1
    coded = many and (share(_CODE) >= 0.8 or is_serial) and _THINGS.isdisjoint(words)
    return "holds codes such as customer or patient numbers" if coded else None


def _are_numbered(levels: Sequence[str]) -> bool:
    return all(any(map(str.isdigit, level)) for level in levels)


def _are_keys(distinct: Array, rows: int) -> bool:
    """Amounts vary in length or are round. Shorter keys also repeat, and share their first digits."""
    low, high = distinct[0], distinct[-1]
    if low < 1e6 or int(np.log10(low)) != int(np.log10(high)) or np.mean(distinct % 100 == 0) > 0.5:
        return False
    if any(UNIX_TIMES[0] < low / unit and high / unit < UNIX_TIMES[1] for unit in (1, 1e3, 1e6, 1e9)):
        return False
    return bool(low >= 1e9 or (len(distinct) <= rows / 2 and (high - low < 0.05 * low or high - low > 6 * low)))
