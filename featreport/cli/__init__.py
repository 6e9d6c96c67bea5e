"""The command line. Its modules import the rest of featreport inside the commands, so that --help is quick."""

import atexit
import gc
import logging
import shlex
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .dictionary import dictionary
from .methods import methods
from .new_plugin import new_plugin
from .run import run
from .stored import diff, render, verify
from .terminal import INTERRUPTED, WRONG_CALL, inert, say


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Point to `run` when a file stands where the command should."""
        word = args[0]
        if word not in self.commands and not word.startswith("-") and Path(word).suffix:
            shown = inert(shlex.quote(word))
            ctx.fail(f"A command comes first. To analyse a table: featreport run {shown} --target COLUMN")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Turn a refusal or Ctrl-C into a short message and an exit status."""
        logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It quotes a damaged file, control characters and all.
        # The libraries make many objects that last, and searching them for cycles takes a tenth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except InputError as error:
            for line in f"Error: {error}".split("\n"):
                say(line, err=True)
            ctx.exit(WRONG_CALL)
        except KeyboardInterrupt:
            say("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[run, methods, render, verify, diff, dictionary, new_plugin],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="featreport")
def main() -> None:
    """One report that says which features a model needs, and how we know.

    Start with: featreport run table.csv --target COLUMN
    """
