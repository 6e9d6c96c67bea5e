"""The folder of figures beside a Markdown file. A list of hashes in it tells our files from the user's."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError

LIST = "featreport-figures.sha256"
FIGURES = "figure-[0-9]*"


def folder_of(page: Path) -> Path:
    """For example card-figures for card.md.

    Sphinx finds no picture whose address needs escaping. Such a name is made plain, and a hash keeps it distinct.
    """
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", page.stem)
    if stem != page.stem:
        stem = f"{stem.strip('-')}-{hashlib.sha256(os.fsencode(page.stem)).hexdigest()[:6]}".lstrip("-")
    return page.with_name(f"{stem}-figures")


def earlier_figures(folder: Path) -> list[Path]:
    """The figures of an earlier run. Refuses a folder where anything else has a figure's name."""
    if not folder.is_dir():
        if folder.exists() or folder.is_symlink():
            raise InputError(f"The figures go in {folder}, which is not a folder. Move it, or choose another name.")
        return []
    listed = (folder / LIST).read_bytes().splitlines() if (folder / LIST).is_file() else []
    figures = sorted(folder.glob(FIGURES))
    for path in figures:
        if path.is_symlink() or not path.is_file() or _line(path.name, path.read_bytes()) not in listed:
            raise InputError(
                f"{path} has a figure's name, but featreport did not write it as it is now. "
                "Move it, or choose another name for the Markdown file."
            )
    return figures


def figure_files(folder: Path, figures: Mapping[str, bytes]) -> dict[Path, bytes | None]:
    """What to write, and with None what to remove, so that our files in the folder are just `figures`."""
    listing = b"".join(_line(name, content) + b"\n" for name, content in figures.items())
    return {
        **dict.fromkeys(earlier_figures(folder)),
        **{folder / name: content for name, content in figures.items()},
        folder / LIST: listing or None,
    }


def _line(name: str, content: bytes) -> bytes:
    if name.endswith(".svg"):
        content = content.replace(b"\r\n", b"\n")  # Git on Windows changes line ends.
    return f"{hashlib.sha256(content).hexdigest()}  {name}".encode(errors="replace")
