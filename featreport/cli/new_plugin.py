"""featreport new-plugin."""

import os
import re
from pathlib import Path

import click

from ..errors import InputError
from .terminal import say

NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
LONGEST_NAME = 40
KINDS = ("section", "adapter", "format")


@click.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(KINDS), default="section", show_default=True, help="What the plugin adds.")
def new_plugin(name: str, kind: str) -> None:
    """Write a working plugin package with a test.

    NAME, such as my-score, names the new folder, and the plugin's section or its format's suffix.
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
    suffix = "." + re.sub("[-_]", "", name)
    _refuse_if_taken(name, kind, module, suffix)
    write_all({Path(name, file): text.encode() for file, text in _files(name, kind, module, suffix).items()})
    say(f"Wrote {name}. Its {kind} is in {Path(name, module)}.py. To install and test it:")
    say(f"  python -m pip install --editable ./{name} pytest")
    say(f"  python -m pytest {name}")


def _refuse_if_taken(name: str, kind: str, module: str, suffix: str) -> None:
    from importlib.util import find_spec

    from ..registry import discover
    from ..render.format import CORE_SUFFIXES

    registry = discover()
    if kind == "format" and suffix in (*CORE_SUFFIXES, *(each.suffix for each in registry.formats)):
        raise InputError(f"The suffix {suffix} is taken by another format. Choose another name.")
    for entry in registry.entries:
        if name in (entry.method.name, entry.method.kind):
            what = "a section" if name == entry.method.name else "a kind of section"
            raise InputError(f"The name {name} is taken by {what} of {entry.package}. Choose another.")
    if find_spec(module):
        raise InputError(f"The name {name} is taken, since the module {module} is installed. Choose another.")


def _files(name: str, kind: str, module: str, suffix: str) -> dict[str, str]:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    # These files are code and not markup, and the name has been checked, so nothing is escaped.
    loader = PackageLoader("featreport.templates", "new_plugin")
    environment = Environment(loader=loader, undefined=StrictUndefined, keep_trailing_newline=True)
    title = re.sub("[-_]", " ", name).capitalize()
    values = {"name": name, "kind": kind, "module": module, "suffix": suffix, "title": title}
    templates = {
        "pyproject.toml": "pyproject.toml.j2",
        "README.md": f"{kind}/README.md.j2",
        f"{module}.py": f"{kind}/plugin.py.j2",
        f"test_{module}.py": f"{kind}/test_plugin.py.j2",
    }
    return {file: environment.get_template(template).render(values) for file, template in templates.items()}
