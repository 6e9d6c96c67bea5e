"""A report's files: the checks that come before any work, and the writing."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..prose import listing
from ..record.record import Record
from ..registry import discover
from ..render import Renderer, check_pdf_support
from ..render.format import CORE_SUFFIXES, Format
from .figure_folder import earlier_figures, figure_files, folder_of
from .locking import locked
from .staging import write_all


def check_outputs(
    paths: Sequence[Path], inputs: Iterable[Path], formats: Sequence[Format] = (), theme: Path | None = None
) -> dict[str, Format]:
    """Refuse outputs that could not be written, or that would replace an input. Returns the plugins' formats in use.

    `formats` are those of the run that made the report. Without any, the installed plugins are asked.
    """
    sources = list(filter(os.path.exists, map(real, inputs)))
    suffixes: dict[Path, str] = {}
    with locked(map(real, paths)):
        for path in paths:
            suffix = path.suffix.lower()
            try:
                _check_place(path, sources)
                if suffix == ".md":
                    _check_figures(folder_of(real(path)))
            except OSError as error:
                raise InputError(f"{path} cannot be written: {error.strerror}.") from None
            if suffixes.setdefault(real(path), suffix) != suffix:
                raise InputError(f"{path} is a link to another output, or the other way round.")
    if ".pdf" in suffixes.values():
        check_pdf_support()
    added = [_format_of(path, formats) for path in paths if path.suffix.lower() not in CORE_SUFFIXES]
    for each in added:
        if theme and each.check_theme:
            each.check_theme(theme)
    return {each.suffix: each for each in added}


def write_outputs(
    record: Record, renderer: Renderer, paths: Sequence[Path], inputs: Iterable[Path], formats: Sequence[Format] = ()
) -> list[str]:
    """Write each path in the format of its suffix, all or none. Returns warnings about missing fonts."""
    added = check_outputs(paths, inputs, formats)
    files: dict[Path, bytes | None] = {}
    figures: dict[Path, dict[str, bytes]] = {}
    for target, suffix in {real(path): path.suffix.lower() for path in paths}.items():
        if suffix == ".json":
            files[target] = as_json(record.to_dict())
        elif suffix == ".html":
            files[target] = renderer.html().encode()
        elif suffix == ".pdf":
            files[target] = renderer.pdf()
        elif suffix == ".md":
            text, figures[folder_of(target)] = renderer.markdown(folder_of(target).name)
            files[target] = text.encode()
        else:
            files[target] = _written_by(added[suffix], renderer)
    drawing = {".html", ".pdf", ".md", *(suffix for suffix, each in added.items() if each.draws)}
    warnings = renderer.missing_fonts() if any(path.suffix.lower() in drawing for path in paths) else []
    with locked(files):
        for folder, drawn in figures.items():
            files = figure_files(folder, drawn) | files
        write_all(files)
    return warnings


def as_json(plain: object) -> bytes:
    """Strict JSON, a value a line, so that version control can show what changed."""
    return (json.dumps(plain, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


def real(path: Path) -> Path:
    """The file that a path leads to, so that writing through a link keeps the link."""
    return Path(os.path.realpath(path.expanduser()))


def _format_of(path: Path, formats: Sequence[Format]) -> Format:
    offered = formats or discover().formats
    found = [each for each in offered if each.suffix == path.suffix.lower()]
    if len(found) > 1:
        raise InputError(
            f"Two formats have the suffix {found[0].suffix}, one from {found[0].package} and one from "
            f"{found[1].package}. Change one, or uninstall its package."
        )
    if not found:
        suffixes = listing([*CORE_SUFFIXES, *sorted({each.suffix for each in offered})], most=20, word="or")
        broken = [f" {each.package} could not be loaded: {each.error}." for each in discover().entries if each.error]
        raise InputError(f"The name {path} must end in {suffixes}, which sets the format.{''.join(broken)}")
    return found[0]


def _written_by(format: Format, renderer: Renderer) -> bytes:
    try:
        if not isinstance(content := format.write(renderer.document), bytes):
            raise TypeError(f"it returned {type(content).__name__}, not bytes")
    except InputError:
        raise
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        raise InputError(
            f"The {format.suffix} format of {format.package} failed, and no file was changed. {failure}"
        ) from error
    return content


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
