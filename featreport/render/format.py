"""A format that a plugin adds."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .document import Document

CORE_SUFFIXES = (".html", ".pdf", ".json", ".md")


@dataclass(frozen=True)
class Format:
    """A suffix, and the function that turns a report into the bytes of one such file.

    A format that `draws` charts gets the warning about letters that no font has. `check_theme` is called with the
    theme's folder before any work, and raises InputError if `write` could not use it. The core fills in `package`.
    """

    suffix: str
    write: "Callable[[Document], bytes]"
    _: KW_ONLY
    draws: bool = False
    check_theme: Callable[[Path], object] | None = None
    package: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\.[a-z0-9]+", self.suffix):
            raise ValueError(f"a format's suffix is a dot and lower-case letters or digits, unlike {self.suffix!r}")
        if self.suffix in CORE_SUFFIXES:
            raise ValueError(f"featreport itself writes {self.suffix}, so a plugin's format needs another suffix")
        if not callable(self.write):
            raise TypeError("a Format's second argument is the function that makes the file")
