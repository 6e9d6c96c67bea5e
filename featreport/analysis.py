"""One run: check the call, build the Study, run each section, and gather the record."""

import re
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Unpack

from .building import build_study
from .errors import InputError, NotApplicable
from .options import Options, check_options, resolve_features
from .progress import Progress, notebook_progress
from .prose import listing
from .provenance import provenance_of
from .record.record import Record
from .record.section import Section
from .registry import Entry, choose, discover
from .render import check_theme
from .report import Report
from .runner import one_blas_thread
from .settings import Keywords, Settings
from .study import Study

LONGEST_REASON = 400
_FOLDERS = re.compile(r"""(?<![\w.])(?:[A-Za-z]:|~|\\)?[\\/](?:[^\\/'"\n:]+[\\/]+)+""")


def analyze(
    data: Any, *, plugins: Iterable[object] = (), progress: Progress | None = None, **settings: Unpack[Keywords]
) -> Report:
    """Analyse a table, given as a path or a frame. The keywords are the settings of docs/settings.md.

    `plugins` adds modules for this run. `progress` is called with a step's title, the steps done and their total.
    Without it, a notebook shows the steps.
    """
    checked = Settings.of(settings)
    if checked.theme:
        check_theme(checked.theme)
    registry = discover(plugins)
    entries = choose(registry.entries, checked.only, checked.skip)
    options = check_options([entry.method for entry in registry.entries], checked.options)
    with nullcontext(progress) if progress else notebook_progress() as tell, one_blas_thread():
        tell("Reading the table", 0, len(entries) + 1)
        study, inputs = build_study(data, checked, registry.adapters)
        entries = [each for each in entries if checked.only or not each.method.applies or each.method.applies(study)]
        resolve_features([entry.method for entry in entries], options, study.features)
        sections = _run_sections(entries, study, options, checked.strict, tell)
    record = Record(
        format=1,
        title=checked.title or f"Feature analysis of {study.target}",
        about=checked.about,
        study=study.subject,
        sections=[sections[entry.method.name] for entry in entries],
        provenance=provenance_of(checked, inputs, entries),
    )
    return Report(record, theme=checked.theme, inputs=inputs.paths, formats=registry.formats)


def _run_sections(
    entries: list[Entry], study: Study, options: Options, strict: bool, tell: Progress
) -> dict[str, Section]:
    """A suspect that a section names changes what every model may see, so the other sections then run again."""
    accusing: dict[str, Section] = {}
    while True:
        sections = dict(accusing)
        with closing(_each_section(entries, study, sections, options, strict, tell)) as made:
            for section in made:
                sections[section.name] = section
                if (wider := study._with_suspects_of(section)) is not study:
                    accusing[section.name], study = section, wider
                    break
            else:
                return sections


def _each_section(
    entries: list[Entry], study: Study, done: Mapping[str, Section], options: Options, strict: bool, tell: Progress
) -> Generator[Section, None, None]:
    """Those not yet `done`: the methods and then the summaries, from the back, since conclusions stand in front."""

    def run(entry: Entry) -> Section:
        names = (each.method.name for each in entries if entry.is_summary)
        so_far = {name: done[name] for name in names if name in done}
        with study._runner.lane():
            return run_section(entry, study, so_far, options[entry.method.name], strict)

    left = [each for each in entries if each.method.name not in done]
    aside = [each for each in left if each.method.concurrent and not each.is_summary]
    others = sorted((each for each in reversed(left) if each not in aside), key=lambda each: each.is_summary)
    methods = [each for each in others if not each.is_summary]
    with study._runner.beside(run, aside) as result:
        for entry in [*methods, *aside, *others[len(methods) :]]:
            tell(entry.method.title, len(done) + 1, len(entries) + 1)
            yield result(aside.index(entry)) if entry in aside else run(entry)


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
