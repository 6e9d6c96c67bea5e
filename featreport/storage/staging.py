"""Changing several files at once: all of them whole, or none."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError


def write_all(files: Mapping[Path, bytes | None]) -> None:
    """Write each file, making its folders, or remove it for None. An error or Ctrl-C puts everything back."""
    spares = {path: (_spare(path), _spare(path)) for path in files}
    # Each undoing is noted before its step, so that an interrupt between the two cannot lose it.
    with contextlib.ExitStack() as undo:
        try:
            for path, content in files.items():
                if content is not None:
                    _make_folder(path.parent, undo)
                    undo.callback(_remove, spares[path][0])
                    _write(spares[path][0], content, like=path)
            for path, (new, old) in spares.items():
                if path.exists():
                    undo.callback(_restore, old, path)
                    path.replace(old)
                else:
                    undo.callback(_remove, path)
                if files[path] is not None:
                    new.replace(path)
        except OSError as error:
            raise InputError(f"{path.name} could not be written: {error.strerror}. No file was changed.") from None
        undo.pop_all()
        for _, old in spares.values():
            undo.callback(_remove, old)


def _spare(path: Path) -> Path:
    return path.with_name(f".featreport-{secrets.token_hex(8)}")


def _make_folder(folder: Path, undo: contextlib.ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        undo.callback(_remove_folder, folder)
        folder.mkdir()


def _write(path: Path, content: bytes, like: Path) -> None:
    with path.open("xb") as file:
        if like.exists():
            shutil.copymode(like, path)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _restore(old: Path, path: Path) -> None:
    if old.exists():
        old.replace(path)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _remove_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
