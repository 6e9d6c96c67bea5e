"""Each stored section against the same one computed again: changed numbers, changed text, or an innocent cause."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..analysis import run_section
from ..options import check_options, resolve_features
from ..prose import count, listing
from ..reading import Reading
from ..record.record import Record
from ..record.section import Section
from ..registry import Entry
from ..storage.differences import RELATIVE_TOLERANCE, Difference, differences, results_of, wording_of
from ..study import Study
from .checks import Check, difference


@dataclass(frozen=True)
class Rerun:
    """The run that was made again. It is `respelled` if its files are not the very ones of the report."""

    record: Record
    entries: list[Entry]
    study: Study
    options: Mapping[str, Any]
    moved: Mapping[str, str]
    respelled: bool

    @property
    def sections(self) -> dict[str, Section]:
        """The sections by name."""
        return {section.name: section for section in self.record.sections}


def check_sections(record: Record, rerun: Rerun) -> Iterator[Check]:
    """What differs in each section that could be run, and then which sections agree."""
    stored, fresh = {section.name: section for section in record.sections}, rerun.sections
    lost = [name for name in record.excerpt_of or stored if not _ran_again(stored.get(name), fresh.get(name))]
    same_numbers, same_text = [], []
    for entry in rerun.entries:
        name = entry.method.name
        if name not in stored:
            continue
        if name in lost:
            yield Check("Plugins", "unconfirmed", f"{name} was not checked, since it {_why_lost(fresh[name])}")
            continue
        check = _check(entry, stored[name], fresh[name], rerun)
        if check and lost and _rests_on_others(entry, fresh[name]):
            check = Check("Numbers", "unconfirmed", f"{name} was not checked, since it may rest on {listing(lost)}.")
        if check:
            yield check
        if stored[name].status == "ok" and (not check or check.topic == "Text"):
            same_numbers.append(name)
        if stored[name].status == "ok" and not check:
            same_text.append(name)
    if same_numbers:
        tolerance = f"to 1 part in {1 / RELATIVE_TOLERANCE:,.0f}"
        yield Check("Numbers", "same", f"The results of {_some(same_numbers, stored)} come out again, {tolerance}.")
    if same_text:
        yield Check("Text", "same", f"The wording, tables and charts of {_some(same_text, stored)} come out again.")


def _ran_again(stored: Section | None, fresh: Section | None) -> bool:
    """A crash may depend on the machine, so one that does not repeat itself proves no edit.

    There is no `stored` section where an excerpt leaves it out.
    """
    if fresh is None:
        return False
    if stored is None:
        return fresh.status != "failed"
    return "failed" not in (stored.status, fresh.status) or (stored.status, stored.reason) == (
        fresh.status,
        fresh.reason,
    )


def _why_lost(fresh: Section) -> str:
    return f"fails here: {fresh.reason}" if fresh.status == "failed" else "failed then, and runs now."


def _rests_on_others(entry: Entry, section: Section) -> bool:
    """A summary reads all sections, the shortlist heeds their suspects, and it measures the weightiest questions."""
    return entry.is_summary or section.role == "shortlist" or any(finding.settings for finding in section.findings)


def _check(entry: Entry, stored: Section, fresh: Section, rerun: Rerun) -> Check | None:
    if {entry.package, "featreport"} & rerun.moved.keys() and not stored.measures:
        fresh = replace(fresh, measures=())  # An earlier release may have given none.
    if found := list(differences(results_of(stored), results_of(fresh))):
        return difference("Numbers", _describe(stored, found), rerun.moved)
    found = list(differences(wording_of(stored), wording_of(fresh)))
    if not found:
        return None
    if rerun.respelled and _differs_only_in_reading(entry, stored, fresh, rerun):
        return Check("Text", "remark", f"{stored.name}: its account of how the files were read was not checked.")
    if "matplotlib" in rerun.moved and all(each.place[-1] == "png" for each in found):
        drawn = f"pictures drawn by {rerun.moved['matplotlib']}"
        return Check("Text", "remark", f"{stored.name}: {drawn} were not checked.")
    numbers = [each for each in found if each.is_number]
    return difference("Numbers" if numbers else "Text", _describe(stored, numbers or found), rerun.moved)


def _differs_only_in_reading(entry: Entry, stored: Section, fresh: Section, rerun: Rerun) -> bool:
    """Runs the section with other notes on the reading, to learn which of its blocks print them."""
    notes = tuple(Reading(column, "Another note.") for column in (None, *rerun.study.rows.table))
    options = check_options([each.method for each in rerun.entries], rerun.options)
    resolve_features([entry.method], options, rerun.study.features)
    others = {name: section for name, section in rerun.sections.items() if name != entry.method.name}
    probe = run_section(entry, replace(rerun.study, readings=notes), others, options[entry.method.name], False)
    if probe.status != "ok" or probe == fresh:
        return False
    rest = replace(stored, blocks=fresh.blocks, summary=stored.summary if probe.summary == fresh.summary else "")
    expected = replace(fresh, summary=fresh.summary if probe.summary == fresh.summary else "")
    fixed = [block for block in fresh.blocks if block in probe.blocks]
    remaining = iter(stored.blocks)
    return (
        not any(differences(wording_of(rest), wording_of(expected)))
        and len(stored.blocks) <= max(len(fresh.blocks), len(probe.blocks))
        and all(any(not any(differences(asdict(each), asdict(block))) for each in remaining) for block in fixed)
    )


def _describe(section: Section, found: list[Difference]) -> str:
    more = f", and {count(len(found) - 1, 'more difference')}" if found[1:] else ""
    return f"{section.name}: {found[0]}{more}."


def _some(names: list[str], stored: Mapping[str, Section]) -> str:
    total = sum(section.status == "ok" for section in stored.values())
    if len(names) <= 3:
        return listing(names)
    return f"all {total} sections" if len(names) == total else f"{len(names)} of {total} sections"
