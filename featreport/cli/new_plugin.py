"""featreport new-plugin."""

import os
import re
from pathlib import Path

import click

from ..errors import InputError
from .terminal import say

NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
LONGEST_NAME = 40


@click.command()
@click.argument("name")
def new_plugin(name: str) -> None:
    """Write a working plugin package with a test.

    NAME, such as my-score, names both the new folder and the plugin's section.
    """
    if len(name) > LONGEST_NAME or not NAME.fullmatch(name):
        raise InputError(
            f"A plugin's name is small letters and digits joined by - or _, such as my-score, unlike {name!r}. "
            f"It starts with a letter, and has at most {LONGEST_NAME} characters."
        )
    if os.path.lexists(name):
        raise InputError(f"{name} exists already. Choose another name, or another folder to work in.")
    from ..hooks import PROJECT
    from ..storage.staging import write_all

    module = f"{PROJECT}_{name.replace('-', '_')}"
    _refuse_if_taken(name, module)
    write_all({Path(name, file): text.encode() for file, text in _files(name, module).items()})
    say(f"Wrote {name}. Its method is in {Path(name, module)}.py. To install and test it:")
    say(f"  python -m pip install --editable ./{name} pytest")
    say(f"  python -m pytest {name}")


def _refuse_if_taken(name: str, module: str) -> None:
    from importlib.util import find_spec

    from ..registry import discover

    for entry in discover().entries:
        if name in (entry.method.name, entry.method.kind):
            what = "a section" if name == entry.method.name else "a kind of section"
            raise InputError(f"The name {name} is taken by {what} of {entry.package}. Choose another.")
    if find_spec(module):
        raise InputError(f"The name {name} is taken, since the module {module} is installed. Choose another.")


def _files(name: str, module: str) -> dict[str, str]:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    # These files are code and not markup, and the name has been checked, so nothing is escaped.
    loader = PackageLoader("featreport.templates", "new_plugin")
    templates = Environment(loader=loader, undefined=StrictUndefined, keep_trailing_newline=True)
    values = {"name": name, "module": module, "title": re.sub("[-_]", " ", name).capitalize()}
    return {
        template.removesuffix(".j2").replace("plugin", module): templates.get_template(template).render(values)
        for template in templates.list_templates(extensions=["j2"])
    }
