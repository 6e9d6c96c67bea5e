"""Telling the user how far a run has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

Progress = Callable[[str, int, int], None]


@dataclass
class Steps:
    """The steps of a run, of `total` in all. `tell` hears of each."""

    tell: Progress
    total: int
    done: int = -1
    title: str = ""

    def start(self, title: str) -> None:
        """Begin the next step."""
        self.done += 1
        self.title = title
        self.tell(title, self.done, self.total)

    def detail(self, text: str) -> None:
        """Say what a long step is doing now."""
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
