"""Telling the user how far a run has come."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

Progress = Callable[[str, int, int], None]


@dataclass
class Steps:
    """The steps of a run, of `total` in all. `tell` hears of each, and only on the thread that began the run."""

    tell: Progress
    total: int
    done: int = -1
    title: str = ""
    is_aborted: bool = False
    _thread: int = field(default_factory=threading.get_ident)

    def start(self, title: str) -> None:
        """Begin the next step."""
        self.done += 1
        self.title = title
        self.tell(title, self.done, self.total)

    def detail(self, text: str) -> None:
        """Say what a long step is doing now. In an aborted run, this is where a section in the background stops."""
        if self.is_aborted:
            raise KeyboardInterrupt
        if threading.get_ident() == self._thread:
            self.tell(f"{self.title}: {text}", self.done, self.total)


@contextmanager
def notebook_progress() -> Iterator[Progress]:
    """A function to tell of each step. In a notebook it keeps one line up to date, and elsewhere it does nothing."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield lambda title, done, total: None
        return
    line = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda title, done, total: line.update({"text/plain": f"Step {done + 1} of {total}: {title}"}, raw=True)
    finally:
        line.update({"text/plain": ""}, raw=True)
