"""Runs that save in one folder take turns, so that its files never come half from each."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import InputError

PATIENCE_SECONDS = 120


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Hold these folders. The system ends a lock with its process, so even a killed run leaves none behind."""
    with ExitStack() as held:
        # A folder that does not exist, or whose file system has no locks, is no reason not to try saving there.
        for _, folder in sorted({_identity(each): each for each in folders if os.path.isdir(each)}.items()):  # noqa: PTH112
            with suppress(OSError):
                held.callback(os.close, _wait_for(folder))
        yield


def _identity(folder: Path) -> tuple[int, int]:
    """The same under each of a folder's names, and an order in which no two runs can wait for each other."""
    status = folder.stat()
    return status.st_dev, status.st_ino


def _wait_for(folder: Path) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError, FileExistsError):
            return _lock(folder)
        time.sleep(0.02)
    raise InputError(f"Another program keeps the folder {folder} locked. No file was changed.")


if sys.platform == "win32":

    def _lock(folder: Path) -> int:
        return os.open(folder / ".featreport-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)

else:
    import fcntl

    def _lock(folder: Path) -> int:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor
