"""Is this the report's data, do its numbers come out again, and does its page show them?"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..analysis import Progress, analyze
from ..building import build_study
from ..errors import InputError
from ..prose import listing
from ..provenance import provenance_of
from ..record.record import Fingerprint, Provenance, Record, record_adapter
from ..registry import Entry, discover
from ..render import check_theme
from ..settings import Settings
from ..storage.differences import differences
from ..storage.loading import open_report
from ..storage.parsing import StoredRecord
from ..study import Study
from .checks import Check, moved_versions
from .page_checks import check_pages
from .rerun import SPELLING, rerun_settings
from .section_checks import Rerun, check_sections
from .wrong_tables import check_shapes

NOT_COMPUTED = Check("Numbers", "unconfirmed", "Not computed again, since the inputs are not the report's.")


def verify(
    report: Path,
    data: Path,
    *,
    model: Path | None = None,
    test: Path | None = None,
    trust_pickle: bool = False,
    theme: Path | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> list[Check]:
    """Check a stored report against its inputs. Only the files named here are opened."""
    filed = open_report(report)
    record, then = filed.record, filed.record.provenance
    if theme:
        check_theme(theme)
    installed = discover().entries
    recorded = {section.name for section in record.sections}
    entries = [entry for entry in installed if entry.method.name in recorded]
    settings = rerun_settings(then, entries, model=model, test=test, trust_pickle=trust_pickle, options=options or {})
    try:
        settings, study, now = _read_inputs(data, settings, entries, then)
    except InputError:
        if wrong := list(check_shapes(record, data, settings)):
            return [*wrong, NOT_COMPUTED]
        raise
    moved = moved_versions(then, now)

    checks = list(_check_inputs(then, now))
    if any(check.outcome == "changed" for check in checks):
        checks.append(NOT_COMPUTED)
    elif not entries:
        checks.append(Check("Numbers", "unconfirmed", "Not computed again, since none of its sections is installed."))
    else:
        fresh = analyze(data, progress=progress, **settings).record
        respelled = any(check.outcome == "remark" for check in checks) or "scikit-learn" in moved
        checks += check_sections(record, Rerun(fresh, entries, study, settings["options"], moved, respelled))
        checks += _check_cover(record, fresh, moved)
    checks += _check_roll(record, installed)
    if progress:
        progress("Comparing the page", 0, 0)
    checks += check_pages(filed, theme, moved)
    checks += _check_later_keys(record)
    if moved:
        return [*checks, Check("Versions", "remark", f"It was made with {listing(moved.values(), most=20)}.")]
    return [*checks, Check("Versions", "same", "The installed libraries and plugins have the report's versions.")]


def _read_inputs(
    data: Path, settings: dict[str, Any], entries: list[Entry], then: Provenance
) -> tuple[dict[str, Any], Study, Provenance]:
    def read(given: dict[str, Any]) -> tuple[dict[str, Any], Study, Provenance]:
        checked = Settings.of(given)
        study, inputs = build_study(data, checked)
        return given, study, provenance_of(checked, inputs, entries)

    # The recorded sheet or separator suits the report's own file, and perhaps not another spelling of the table.
    if any(settings[name] is not None for name in SPELLING):
        with suppress(InputError):
            if (first := read(settings))[2].data.content_sha256 == then.data.content_sha256:
                return first
        with suppress(InputError):
            return read(settings | dict.fromkeys(SPELLING))
    return read(settings)


def _check_inputs(then: Provenance, now: Provenance) -> Iterator[Check]:
    tables = [_check_table("Data", then.data, now.data)]
    if then.test and now.test:
        tables.append(_check_table("Test data", then.test, now.test))
    yield from tables
    if then.model and now.model:
        is_same_file = then.model.file_sha256 == now.model.file_sha256
        if then.model.content_sha256 == now.model.content_sha256:
            how = "is the report's file" if is_same_file else "is another file, with the report's hash of predictions"
            yield Check("Model", "same" if is_same_file else "remark", f"{now.model.file} {how}.")
        elif is_same_file:
            yield Check("Model", "remark", f"{now.model.file} is the report's file, but its predictions differ.")
        elif any(check.outcome == "changed" for check in tables):
            yield Check("Model", "unconfirmed", f"{now.model.file} is another file, and on other rows it may differ.")
        else:
            yield Check("Model", "changed", f"{now.model.file} does not predict as the report's model did.")


def _check_table(topic: str, then: Fingerprint, now: Fingerprint) -> Check:
    is_same_file = then.file_sha256 == now.file_sha256
    if then.content_sha256 != now.content_sha256:
        if is_same_file:
            return Check(topic, "changed", f"{now.file} is the report's file, but other values are now read from it.")
        return Check(topic, "changed", f"{now.file} holds other values than the table that the report was made from.")
    if is_same_file:
        return Check(topic, "same", f"{now.file} is the report's file.")
    source = "another file" if then.file else "a table in memory"
    return Check(topic, "remark", f"{now.file} holds the report's values, though the report was made from {source}.")


def _check_cover(stored: Record, fresh: Record, moved: Mapping[str, str]) -> Iterator[Check]:
    covers = [{"title": each.title, "about": each.about, "study": asdict(each.study)} for each in (stored, fresh)]
    if found := next(differences(covers[0], covers[1]), None):
        if "featreport" in moved and not found.is_number:
            yield Check(
                "Text", "unconfirmed", f"{found}. It was made with {moved['featreport']}: verify with that one."
            )
        else:
            yield Check("Numbers" if found.is_number else "Text", "changed", f"{found}.")


def _check_roll(record: Record, installed: list[Entry]) -> Iterator[Check]:
    """Sections that cannot be computed here, and those that the recorded run must have had."""
    names, plugins = {entry.method.name for entry in installed}, record.provenance.plugins
    for section in record.sections:
        if section.name not in names:
            origin = f"{section.package} {plugins.get(section.package, '')}".strip()
            yield Check("Plugins", "unconfirmed", f"{section.name} was not checked, since {origin} is not installed.")
    only, skip = (_names(record.provenance.settings.get(key)) for key in ("only", "skip"))
    due = only or {entry.method.name for entry in installed if plugins.get(entry.package) == entry.version}
    if lacking := due - skip - {section.name for section in record.sections}:
        yield Check("Sections", "changed", f"The report lacks {listing(sorted(lacking))}, which its settings ask for.")


def _names(setting: Any) -> set[str]:
    return set(map(str, setting)) if isinstance(setting, list) else set()


def _check_later_keys(record: StoredRecord) -> Iterator[Check]:
    known = record_adapter().dump_python(record, mode="json")
    keys = {each.place[-1] for each in differences(record.plain, known) if each.fresh is None}
    if keys := keys | (record.provenance.settings.keys() - Settings.model_fields.keys()):
        yield Check("Record", "remark", f"This release does not know, show or check the key {listing(sorted(keys))}.")
