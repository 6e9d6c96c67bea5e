"""Finding the installed plugins, and what they offer."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NoReturn, TypeVar

import pluggy

from . import hooks
from .errors import InputError, unknown
from .hooks import Method
from .models.adapter import Adapter
from .options import options_of
from .render.format import Format

T = TypeVar("T")
# A plugin's name, package and version, and a function that imports it.
Source = tuple[str, str, str, Callable[[], pluggy.PluginManager]]


@dataclass(frozen=True)
class Entry:
    """A method with its origin. A plugin that could not be loaded has one, whose function raises the same error."""

    method: Method
    package: str
    version: str
    is_summary: bool = False
    error: BaseException | None = None


@dataclass
class Registry:
    """What the plugins offer. Sections stand in page order, and no order depends on that of installation."""

    entries: list[Entry] = field(default_factory=list)
    adapters: list[Adapter] = field(default_factory=list)
    formats: list[Format] = field(default_factory=list)


def discover(plugins: Iterable[object] = ()) -> Registry:
    """Everything on offer from the entry-point group, and from `plugins`."""
    found, loaded = Registry(), []
    for name, package, version, load in _sources(plugins):
        try:
            manager = load()
            ((_, plugin),) = manager.list_name_plugin()
            if plugin in loaded:
                continue
            loaded.append(plugin)
            offer = offered_by(manager, package, version)
        except (Exception, SystemExit) as error:
            offer = Registry([_broken(name, package, version, error)])
        found.entries += offer.entries
        found.adapters += offer.adapters
        found.formats += offer.formats
    _refuse_clashes(found.entries)
    found.entries.sort(key=lambda entry: (entry.method.position, entry.method.name))
    return found


def _sources(plugins: Iterable[object]) -> Iterator[Source]:
    yield from _installed(tuple(sys.path))
    for plugin in plugins:
        name = getattr(plugin, "__name__", type(plugin).__name__)
        yield name, name, str(getattr(plugin, "__version__", "")), partial(manager_of, plugin)


@cache
def _installed(path: tuple[str, ...]) -> list[Source]:
    """The entry points on a module search path. Reading every package's metadata takes longer than a small run."""
    points = sorted(entry_points(group=hooks.PROJECT), key=lambda point: (point.name, point.value))
    origins = {dist: (dist.name, dist.version) for dist in {point.dist for point in points} if dist}
    return [
        (point.name, *(origins[point.dist] if point.dist else (point.module, "")), cache(partial(_load, point)))
        for point in points
    ]


def _load(point: EntryPoint) -> pluggy.PluginManager:
    return manager_of(point.load())


def choose(entries: list[Entry], only: Iterable[str], skip: Iterable[str]) -> list[Entry]:
    """The entries that `only` and `skip` leave."""
    names = [entry.method.name for entry in entries]
    for name in (*only, *skip):
        if name not in names:
            raise unknown("section", name, names)
    wanted = set(only or names) - set(skip)
    if not wanted:
        raise InputError("--only and --skip leave no section to run.")
    return [entry for entry in entries if entry.method.name in wanted]


def manager_of(plugin: object) -> pluggy.PluginManager:
    """A manager for one plugin, so that one that fails in a hook cannot take the others' answers with it."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise TypeError("it has no function marked with @hookimpl")
    return manager


def offered_by(manager: pluggy.PluginManager, package: str, version: str) -> Registry:
    """What one plugin offers. Raises if it is not a valid one."""
    entries = [
        Entry(method, package, version, is_summary)
        for hook, is_summary in ((manager.hook.featreport_methods, False), (manager.hook.featreport_summaries, True))
        for method in _checked(hook(), Method)
    ]
    for entry in entries:
        options_of(entry.method)  # Annotations that cannot be read fail this plugin now, not the whole run later.
    adapters = _checked(manager.hook.featreport_adapters(), Adapter)
    for adapter in adapters:
        vars(adapter).update(package=package, package_version=version)  # It may be a frozen dataclass.
    formats = [replace(each, package=package) for each in _checked(manager.hook.featreport_formats(), Format)]
    return Registry(entries, adapters, formats)


def _checked(answers: list[Iterable[Any]], kind: type[T]) -> list[T]:
    items = [item for answer in answers for item in answer]
    for item in items:
        if isinstance(item, type):
            raise TypeError(f"a hook yielded the class {item.__name__}, not an instance of it")
        if not isinstance(item, kind):
            raise TypeError(f"a hook yielded {type(item).__name__}, not {kind.__name__}")
    return items


def _broken(name: str, package: str, version: str, error: BaseException) -> Entry:
    name = "-".join(hooks.SECTION_NAME.findall(name)) or "plugin"
    return Entry(Method(name, name, partial(_raise, error)), package, version, error=error)


def _raise(error: BaseException, study: object) -> NoReturn:
    raise error


def _refuse_clashes(entries: list[Entry]) -> None:
    seen: dict[str, Entry] = {}
    for entry in entries:
        if (first := seen.setdefault(entry.method.name, entry)) is not entry:
            raise InputError(
                f"Two sections are named {entry.method.name!r}, one from {first.package} and one from "
                f"{entry.package}. Rename one, or uninstall its package."
            )
