"""A report's files: the checks that come before any work, and the writing."""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..prose import listing
from ..record.record import Record
from ..render import Renderer, check_pdf_support
from .figure_folder import earlier_figures, figure_files, folder_of
from .staging import write_all

SUFFIXES = (".html", ".pdf", ".json", ".md")


def check_outputs(paths: Sequence[Path], inputs: Iterable[Path], suffixes: Collection[str] = SUFFIXES) -> None:
    """Refuse outputs that could not be written, or that would replace an input."""
    sources = list(filter(os.path.exists, map(real, inputs)))
    formats: dict[Path, str] = {}
    for path in paths:
        try:
            _check_place(path, sources)
            if (suffix := path.suffix.lower()) not in suffixes:
                raise InputError(f"The name {path} must end in {listing(suffixes, word='or')}, which sets the format.")
            if suffix == ".md":
                _check_figures(folder_of(real(path)))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        if formats.setdefault(real(path), suffix) != suffix:
            raise InputError(f"{path} is a link to another output, or the other way round.")
    if ".pdf" in formats.values():
        check_pdf_support()


def write_outputs(record: Record, renderer: Renderer, paths: Sequence[Path], inputs: Iterable[Path]) -> list[str]:
    """Write each path in the format of its suffix, all or none. Returns warnings about missing fonts."""
    check_outputs(paths, inputs)
    files: dict[Path, bytes | None] = {}
    for target, suffix in {real(path): path.suffix.lower() for path in paths}.items():
        if suffix == ".json":
            files[target] = as_json(record.to_dict())
        elif suffix == ".html":
            files[target] = renderer.html().encode()
        elif suffix == ".pdf":
            files[target] = renderer.pdf()
        else:
            text, figures = renderer.markdown(folder_of(target).name)
            files |= {**figure_files(folder_of(target), figures), target: text.encode()}
    warnings = renderer.missing_fonts() if any(path.suffix.lower() != ".json" for path in paths) else []
    write_all(files)
    return warnings


def as_json(plain: object) -> bytes:
    """Strict JSON, a value a line, so that version control can show what changed."""
    return (json.dumps(plain, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


def real(path: Path) -> Path:
    """The file that a path leads to, so that writing through a link keeps the link."""
    return Path(os.path.realpath(path.expanduser()))


def _check_place(path: Path, sources: list[Path]) -> None:
    target = real(path)
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent if path.is_symlink() else path.parent} for {path.name}.")
    if os.path.lexists(target):
        for source in sources:
            if target.samefile(source):
                raise InputError(f"The output {path} would replace the input {source.name}. Choose another name.")
        if not target.is_file():
            raise InputError(f"{path} is {'a folder' if target.is_dir() else 'not a file'}. An output names a file.")
        if not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")
    _check_writable(target.parent)


def _check_figures(folder: Path) -> None:
    earlier_figures(folder)
    if folder.is_dir():
        _check_writable(folder)


def _check_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"The folder {folder} cannot be written to. Choose another with -o.")
