"""Imports flow one way, and the core knows no method."""

import ast
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import featreport

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
# Each part may import only the parts on earlier lines.
LAYERS = [
    {"errors", "progress", "prose", "runner"},
    {"record", "settings"},
    {"reading", "render"},
    {"data"},
    {"models"},
    {"evidence"},
    {"study"},
    {"hooks", "refits"},
    {"options"},
    {"registry"},
    {"building", "storage"},
    {"provenance", "questions", "report"},
    {"analysis"},
    {"testing", "verification"},
    {"_public"},
    {"cli"},
]
LAYER = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imports(path, package):
    """Each import in a file as a dotted name, those within functions included."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_core_imports_only_downwards():
    for path in set((ROOT / "featreport").rglob("*.py")) - {ROOT / "featreport" / "__init__.py"}:
        parts = path.relative_to(ROOT).with_suffix("").parts
        for name in imports(path, ".".join(parts[:-1])):
            if name.startswith("featreport.") and (other := name.split(".")[1]) != parts[1]:
                assert LAYER.get(other, len(LAYERS)) < LAYER[parts[1]], f"{'/'.join(parts)} imports {name}"


def test_no_modules_import_each_other_even_inside_functions():
    modules = {}
    for top, package in (("featreport", "featreport"), ("plugins", "featreport.plugins")):
        for path in (ROOT / top).rglob("*.py"):
            *folders, stem = (package, *path.relative_to(ROOT / top).with_suffix("").parts)
            name = ".".join(folders if stem == "__init__" else [*folders, stem])
            modules[name] = set(imports(path, ".".join(folders)))
    needs = {
        name: {each if each in modules else each.rpartition(".")[0] for each in imported} & modules.keys()
        for name, imported in modules.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) == len(modules)


@pytest.mark.parametrize(
    "folder",
    [*(f"plugins/{path.parent.name}" for path in sorted(ROOT.glob("plugins/*/__init__.py"))), "examples/shap-lasso"],
)
def test_plugins_import_only_public_names_and_their_own_package(folder):
    package = f"featreport.{folder.replace('/', '.')}"
    public = {f"featreport.{name}" for name in (*featreport.__all__, "prose")}
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports(path, ".".join(("featreport", *path.relative_to(ROOT).parts[:-1]))):
            assert not name.startswith(("matplotlib", "jinja2")), f"{path.name} draws"
            if name.startswith("featreport."):
                assert name in public or name.startswith((package, "featreport.testing", "featreport.prose.")), (
                    f"{path.name} imports {name}"
                )


def test_every_folder_of_code_is_packaged():
    folders = {
        path.parent.relative_to(ROOT).parts for top in ("featreport", "plugins") for path in (ROOT / top).rglob("*.py")
    }
    names = {".".join(parts if parts[0] == "featreport" else ("featreport", *parts)) for parts in folders}
    assert names <= set(PROJECT["tool"]["setuptools"]["packages"])


def test_importing_the_package_imports_no_library():
    code = "import sys, featreport; sys.exit(any(name in sys.modules for name in ('numpy', 'pydantic')))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
