"""The fonts that a report carries: their widths, their embedded form, and what they cannot draw."""

import io
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from fontTools.ttLib import TTFont

from ..prose import listing
from .text import is_drawn

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

LATIN = {400: "Inter-Regular.woff", 600: "Inter-SemiBold.woff"}
KOREAN = "NanumGothic.ttf"
# Ems allowed for a character that the Latin font lacks.
WIDE, NARROW = 1.0, 0.68

_CJK = "Noto Sans CJK (Debian and Ubuntu: apt install fonts-noto-cjk)"
_ADVICE = {
    "CJK": ("Chinese or Japanese", _CJK),
    "HIRAGANA": ("Chinese or Japanese", _CJK),
    "KATAKANA": ("Chinese or Japanese", _CJK),
    "HANGUL": ("old Korean", _CJK),
}
_SYMBOLS = ("symbol", "Symbola (Debian and Ubuntu: apt install fonts-symbola)")


@dataclass(frozen=True)
class Face:
    """A WOFF font to embed."""

    family: str
    weight: int
    woff: bytes


def width(text: str, size: float, *, bold: bool = False) -> float:
    """The width of a line, in the unit of `size`."""
    known = _advances(600 if bold else 400)
    return size * sum(known.get(character) or _guessed_advance(character) for character in text)


def figures_width(text: str, size: float) -> float:
    """The width of a line of tabular figures, each taken to be as wide as a plus sign."""
    return width(re.sub(r"[\d−]", "+", text), size)


def faces(text: str, *, trimmed: bool = False) -> list[Face]:
    """The fonts that draw `text`. `trimmed` cuts the Latin font down to it too, which takes time and saves space."""
    letters = set(text)
    latin = [
        Face("Report Sans", weight, _subset(name, letters) if trimmed else _file(name))
        for weight, name in LATIN.items()
        if weight == 400 or not trimmed
    ]
    korean = _korean_letters(letters)
    if not korean:
        return latin
    # The PDF engine sets a space in the font of the letters around it.
    return [*latin, Face("Report Korean", 400, _subset(KOREAN, korean | set(" \u00a0")))]


@cache
def file_for(letter: str) -> Path:
    """The font that draws a letter: one of ours if it can, else one of this machine's."""
    if _korean_letters({letter}):
        return _path(KOREAN)
    others = _system_fonts() if _beyond_latin({letter}) else []
    return next((Path(str(font.fname)) for font in others if font.get_char_index(ord(letter))), _path(LATIN[400]))


def missing(text: str) -> list[str]:
    """A sentence for each script in `text` that neither our fonts nor this machine's can draw."""
    letters = _beyond_latin(set(text))
    by_script: dict[tuple[str, str], list[str]] = {}
    for letter in sorted(_beyond_system(letters - _korean_letters(letters))):
        by_script.setdefault(_advice(letter), []).append(f"U+{ord(letter):04X}")
    return [
        f"No font on this machine has the {script} characters {listing(codes, 4)}, so they show as boxes. "
        f"Install {font} and write the report again."
        for (script, font), codes in by_script.items()
    ]


def _advice(letter: str) -> tuple[str, str]:
    script = unicodedata.name(letter, "").partition(" ")[0]
    if unicodedata.category(letter)[0] not in "LM" or not script:
        return _SYMBOLS
    family = "Noto Sans" if script in ("LATIN", "GREEK", "CYRILLIC") else f"Noto Sans {script.title()}"
    return _ADVICE.get(script, (script.title(), f"{family} (Debian and Ubuntu: apt install fonts-noto-core)"))


def _beyond_latin(letters: set[str]) -> set[str]:
    return set(filter(is_drawn, letters - _advances(400).keys()))


def _korean_letters(letters: set[str]) -> set[str]:
    others = _beyond_latin(letters)
    return others & _korean_repertoire() if others else set()


def _beyond_system(letters: set[str]) -> set[str]:
    fonts = _system_fonts() if letters else []
    return {letter for letter in letters if not any(font.get_char_index(ord(letter)) for font in fonts)}


def _system_fonts() -> list["FT2Font"]:
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    fonts = []
    # The Last Resort font maps every character to a box. Short names are the regular weights.
    for path in sorted(findSystemFonts(), key=lambda path: (len(Path(path).name), path)):
        if "LastResort" not in path:
            with suppress(OSError, RuntimeError):
                fonts.append(FT2Font(path))
    return fonts


def _guessed_advance(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    return WIDE if unicodedata.east_asian_width(character) in "WF" else NARROW


def _subset(name: str, letters: set[str]) -> bytes:
    from fontTools.subset import Options, Subsetter

    font = TTFont(io.BytesIO(_file(name)), recalcTimestamp=False, recalcBBoxes=False)
    options = Options(hinting=False, notdef_outline=True, layout_features=[])
    options.drop_tables += ["FFTM", "TSI0", "TSI1", "TSI2", "TSI3", "TSI5"]
    subsetter = Subsetter(options)
    subsetter.populate(unicodes=map(ord, letters))
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _path(name: str) -> Path:
    return Path(str(files("featreport.templates") / "fonts" / name))


def _file(name: str) -> bytes:
    return _path(name).read_bytes()


@cache
def _advances(weight: int) -> dict[str, float]:
    font = TTFont(io.BytesIO(_file(LATIN[weight])))
    # Numbering the glyphs spares reading their outlines for their names.
    font.setGlyphOrder([str(glyph) for glyph in range(font["maxp"].numGlyphs)])
    em, metrics = font["head"].unitsPerEm, font["hmtx"]
    return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


@cache
def _korean_repertoire() -> frozenset[str]:
    return frozenset(map(chr, TTFont(io.BytesIO(_file(KOREAN))).getBestCmap()))
