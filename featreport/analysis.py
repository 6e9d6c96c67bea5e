"""One run: check the call, build the Study, run each section, and gather the record."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from threadpoolctl import threadpool_limits

from .building import build_study
from .errors import InputError, NotApplicable
from .options import check_options, resolve_features
from .prose import listing
from .provenance import provenance_of
from .record.record import Record
from .record.section import Section
from .registry import Entry, choose, discover
from .render import check_theme
from .report import Report
from .settings import Settings
from .study import Study

Progress = Callable[[str, int, int], None]
LONGEST_REASON = 400
_FOLDERS = re.compile(r"""(?<![\w.])(?:[A-Za-z]:|~|\\)?[\\/](?:[^\\/'"\n:]+[\\/]+)+""")


def analyze(data: Any, *, plugins: Iterable[object] = (), progress: Progress | None = None, **settings: Any) -> Report:
    """Analyse a table, given as a path or a frame. The keywords are the settings of docs/settings.md.

    `plugins` adds modules for this run. `progress` is called with a step's title, the steps done and their total.
    """
    checked = Settings.of(settings)
    if checked.theme:
        check_theme(checked.theme)
    registry = discover(plugins)
    installed = registry.entries
    entries = choose(installed, checked.only, checked.skip)
    options = check_options([entry.method for entry in installed], checked.options)
    tell = progress or (lambda title, done, total: None)
    tell("Reading the table", 0, len(entries) + 1)
    # Work is spread over cores by joblib alone, so that no number depends on `jobs`.
    with threadpool_limits(1, user_api="blas"):
        study, inputs = build_study(data, checked, registry.adapters)
        resolve_features([entry.method for entry in entries], options, study.features)
        sections: dict[str, Section] = {}
        # The front page sums up the other summaries, so they run from the back.
        summaries = [entry for entry in reversed(entries) if entry.is_summary]
        for entry in [entry for entry in entries if not entry.is_summary] + summaries:
            tell(entry.method.title, len(sections) + 1, len(entries) + 1)
            so_far = {each.method.name: sections[each.method.name] for each in entries if each.method.name in sections}
            sections[entry.method.name] = run_section(entry, study, so_far, options[entry.method.name], checked.strict)
    record = Record(
        format=1,
        title=checked.title or f"Feature analysis of {study.target}",
        about=checked.about,
        study=study.subject,
        sections=[sections[entry.method.name] for entry in entries],
        provenance=provenance_of(checked, inputs, entries),
    )
    return Report(record, theme=checked.theme, inputs=inputs.paths)


def run_section(
    entry: Entry, study: Study, sections: Mapping[str, Section], options: Mapping[str, Any], strict: bool
) -> Section:
    """Run one method. Whatever goes wrong in it costs only its own section, unless `strict`."""
    method = entry.method
    try:
        arguments = (study, MappingProxyType(sections)) if entry.is_summary else (study,)
        section = _accepted(method.run(*arguments, **options), study)
    except NotApplicable as reason:
        section = Section(status="skipped", reason=str(reason) or "It does not apply to this table.")
    except (Exception, SystemExit) as error:
        if strict or (isinstance(error, InputError) and not entry.error):
            raise
        section = Section(status="failed", reason=describe_failure(error))
    return replace(
        section, name=method.name, title=method.title, kind=method.kind, position=method.position, package=entry.package
    )


def describe_failure(error: BaseException) -> str:
    """An error in one short line that names no folder, since it is printed in the report."""
    return f"{type(error).__name__}: {' '.join(_FOLDERS.sub('', str(error)).split())}"[:LONGEST_REASON]


def _accepted(section: object, study: Study) -> Section:
    if not isinstance(section, Section):
        raise TypeError(f"it returned {type(section).__name__}, not Section")
    if strangers := section.named_features() - set(study.features):
        raise ValueError(f"it names {listing(sorted(strangers))}, which the study does not have as features")
    return section
