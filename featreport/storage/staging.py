"""Changing several files at once: all of them whole, or none."""

import contextlib
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import InputError

ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


def write_all(files: Mapping[Path, bytes | None]) -> None:
    """Write each file, making its folders, or remove it for None. An error, Ctrl-C or SIGTERM puts everything back.

    Every new file is first written under a spare name. Only then is each old one moved aside, and the new one moved in.
    """
    new = {path: _spare(path) for path in files}
    old = {path: _spare(path) for path in files}
    # Each undoing is noted before its step, so that an interrupt between the two cannot lose it.
    with _cleaning_up_before_ending(), contextlib.ExitStack() as undo:
        try:
            for path, content in files.items():
                if content is not None:
                    _make_folder(path.parent, undo)
                    undo.callback(_remove, new[path])
                    _write(new[path], content, like=path)
            for path, content in files.items():
                if path.exists():
                    undo.callback(_restore, old[path], path)
                    path.replace(old[path])
                else:
                    undo.callback(_remove, path)
                if content is not None:
                    new[path].replace(path)
        except OSError as error:
            raise InputError(f"{path.name} could not be written: {error.strerror}. No file was changed.") from None
        undo.pop_all()
        try:
            _remove(*old.values())
        finally:  # Again, in case an interrupt cut that short.
            _remove(*old.values())


@contextlib.contextmanager
def _cleaning_up_before_ending() -> Iterator[None]:
    """A signal that would end the process at once ends it after the clean-up. A program's own handler stays."""
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise SystemExit(128 + number)

    may_handle = threading.current_thread() is threading.main_thread()
    taken = [each for each in ENDINGS if may_handle and signal.getsignal(each) is signal.SIG_DFL]
    try:
        for each in taken:
            signal.signal(each, unwind)
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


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


def _remove(*paths: Path) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def _remove_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
