"""Runs that save in one folder take turns, so that its files never come half from each."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(paths: Iterable[Path]) -> Iterator[None]:
    """Hold the first folder of these files. With one lock each, no two runs can wait for each other.

    The system ends a lock with its process, so even a killed run leaves none behind.
    """
    folder = min((path.parent for path in paths), default=Path())
    with ExitStack() as held:
        # Windows and some file systems cannot lock a folder, which is no reason not to save there.
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
