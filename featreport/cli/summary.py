"""The few lines that close a run."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from ..prose import count, listing
from ..record.record import Record
from ..record.results import SEVERITIES, Finding, Severity, VerdictName
from ..storage.figure_folder import folder_of
from ..storage.outputs import real
from .terminal import say

COLOURS = {"high": "red", "medium": "yellow", "low": None}


def findings_from(record: Record, severity: Severity) -> list[Finding]:
    """The findings of this severity or worse. One that several sections make counts once."""
    severities = SEVERITIES[: SEVERITIES.index(severity) + 1]
    findings = dict.fromkeys(finding for section in record.sections for finding in section.findings)
    return [finding for finding in findings if finding.severity in severities]


def print_summary(record: Record) -> None:
    """The questions that matter, the shortlist, the verdicts, the findings, and the sections without a result."""
    study = record.study
    say(f"{record.title}: {count(study.rows, 'row')}, {count(len(study.features), 'feature')}", bold=True)
    findings = findings_from(record, SEVERITIES[-1])
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        if finding.answers:
            _print_question(finding)
    if record.shortlist is not None:
        say(f"Shortlist, strongest first: {', '.join(record.shortlist)}")
    if verdicts := Counter(each.verdict for each in record.verdicts.values()):
        say("Verdicts: " + ", ".join(f"{verdicts[name]:,} {name}" for name in get_args(VerdictName) if verdicts[name]))
    for severity in SEVERITIES:
        if found := [finding for finding in findings if finding.severity == severity]:
            say(f"{count(len(found), f'{severity} finding')}: {_by_code(found)}", colour=COLOURS[severity])
    if not findings:
        say("No findings in the sections that ran.")
    for section in record.sections:
        if section.status != "ok":
            colour = "red" if section.status == "failed" else None
            say(f"{section.status.capitalize()}: {section.name}. {section.reason}", colour=colour)


def print_written(paths: Iterable[Path], warnings: Iterable[str] = ()) -> None:
    """The files, and any warnings about them."""
    for path in dict.fromkeys(paths):
        has_figures = path.suffix.lower() == ".md" and folder_of(real(path)).is_dir()
        say(f"Wrote {path}" + (f", with its figures in {folder_of(real(path)).name}" if has_figures else ""))
    for warning in warnings:
        say(f"Warning: {warning}", colour="yellow", err=True)


def _print_question(finding: Finding) -> None:
    say(finding.question or finding.message, colour=COLOURS[finding.severity], bold=True)
    for answer in finding.answers:
        say(f"  {answer}")
    say(f"  To answer yes, add: {finding.flags}")


def _by_code(findings: list[Finding]) -> str:
    features: dict[str, dict[str, None]] = {}
    for finding in findings:
        features.setdefault(finding.code, {}).update(dict.fromkeys(finding.features))
    return "; ".join(f"{code} ({listing(names, 4)})" if names else code for code, names in features.items())
