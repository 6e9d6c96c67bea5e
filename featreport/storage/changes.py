"""What changed between two reports. It reads only results, so it serves any plugin's section."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..prose import count, listing, number
from ..record.blocks import Facts
from ..record.record import Record
from ..record.results import Finding, Ranking, Score, Selection
from ..record.section import Section
from .differences import differences, is_close, wording_of

TOPICS = (
    *("Inputs", "Verdicts", "Findings", "Importances beyond their intervals", "Selections", "Rankings"),
    *("Headline figures", "Features", "Settings", "Sections", "Versions"),
)
LEADERS = 5
ABSENT = "none"


@dataclass(frozen=True)
class Change:
    """One thing that changed, spelled as it was and as it is."""

    topic: str
    subject: str
    old: str
    new: str


def changes_between(old: Record, new: Record) -> list[Change]:
    """The changes, in the order of TOPICS. Only sections that gave a result in both reports are compared."""
    olds, news = ({section.name: section for section in record.sections} for record in (old, new))
    changes = list(_changed("Sections", *({name: each.status for name, each in side.items()} for side in (olds, news))))
    for name, section in news.items():
        if name in olds and olds[name].status == section.status == "ok":
            changes += _section_changes(olds[name], section)
    for topic, facts in (
        ("Features", _features),
        ("Inputs", _inputs),
        ("Settings", _settings),
        ("Versions", _versions),
    ):
        changes += _changed(topic, facts(old), facts(new))
    return sorted(changes, key=lambda change: TOPICS.index(change.topic))


def _changed(topic: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    for subject in {**new, **old}:
        if old.get(subject) != new.get(subject):
            yield Change(topic, subject, old.get(subject, ABSENT), new.get(subject, ABSENT))


def _section_changes(old: Section, new: Section) -> list[Change]:
    both = (old, new)
    changes = [
        *_changed("Verdicts", *({each.feature: each.verdict for each in section.verdicts} for section in both)),
        *_changed("Findings", *(_findings(section) for section in both)),
        *_changed("Headline figures", *(_facts(section) for section in both)),
        *_selection_changes(new.name, old.selection, new.selection),
    ]
    olds, news = ({f"{new.name}/{ranking.name}": ranking for ranking in section.rankings} for section in both)
    changes += _changed(
        "Rankings", *({name: r.measure or "given" for name, r in side.items()} for side in (olds, news))
    )
    for name, ranking in news.items():
        if name in olds:
            changes += _ranking_changes(name, olds[name], ranking)
    if not changes and any(differences(wording_of(old), wording_of(new))):
        changes.append(Change("Sections", f"{new.name}, other text or figures", "as they were", "changed"))
    return changes


def _findings(section: Section) -> dict[str, str]:
    severities: dict[str, list[str]] = {}
    for finding in section.findings:
        severities.setdefault(_title(section, finding), []).append(finding.severity)
    return {title: listing(sorted(found)) for title, found in severities.items()}


def _title(section: Section, finding: Finding) -> str:
    features = f" ({', '.join(sorted(finding.features))})" if finding.features else ""
    return f"{finding.code}{features} in {section.name}"


def _facts(section: Section) -> dict[str, str]:
    facts = [fact for block in section.blocks if isinstance(block, Facts) for fact in block.facts]
    return {f"{fact.label} in {section.name}": fact.value for fact in facts}


def _selection_changes(name: str, old: Selection | None, new: Selection | None) -> Iterator[Change]:
    was, now = (each.selected if each else () for each in (old, new))
    for feature in dict.fromkeys((*now, *was)):
        if (feature in was) != (feature in now):
            states = ("selected" if feature in side else "not selected" for side in (was, now))
            yield Change("Selections", f"{feature} in {name}", *states)
    if old and new and (old.criterion != new.criterion or not is_close(old.value, new.value)):
        values = _told_apart(old.value, new.value, fewest=5)
        yield Change(
            "Selections", f"criterion of {name}", f"{old.criterion} {values[0]}", f"{new.criterion} {values[1]}"
        )


def _ranking_changes(name: str, old: Ranking, new: Ranking) -> Iterator[Change]:
    leaders = [[score.feature for score in ranking.scores[:LEADERS]] for ranking in (old, new)]
    if leaders[0] != leaders[1]:
        yield Change("Rankings", f"{name}, leading features", ", ".join(leaders[0]), ", ".join(leaders[1]))
    if old.model != new.model:
        yield Change("Rankings", f"{name}, model", old.model or ABSENT, new.model or ABSENT)
    if old.measure != new.measure:
        return  # The values are in different units.
    earlier = {score.feature: score for score in old.scores}
    pairs = [(earlier[score.feature], score) for score in new.scores if score.feature in earlier]
    moved = [(was, now) for was, now in pairs if not is_close(was.value, now.value)]
    moved.sort(key=lambda pair: -abs(pair[0].value - pair[1].value))
    for was, now in moved:
        if _lies_below(was, now) or _lies_below(now, was):
            yield Change("Importances beyond their intervals", f"{now.feature} in {name}", _spelled(was), _spelled(now))
    for was, now in moved[:1]:
        subject = f"{name}, {now.feature} moved most of {count(len(moved), 'changed score')}"
        yield Change("Rankings", subject, *_told_apart(was.value, now.value))


def _lies_below(first: Score, second: Score) -> bool:
    return first.high is not None and second.low is not None and first.high < second.low


def _spelled(score: Score) -> str:
    interval = "" if score.low is None or score.high is None else f" ({number(score.low)} to {number(score.high)})"
    return number(score.value) + interval


def _told_apart(old: float, new: float, fewest: int = 3) -> tuple[str, str]:
    digits = next((digits for digits in range(fewest, 9) if number(old, digits) != number(new, digits)), fewest)
    return number(old, digits), number(new, digits)


def _features(record: Record) -> dict[str, str]:
    left_out = {column.name: "left out" for column in record.study.left_out}
    return left_out | {feature.name: feature.kind for feature in record.study.features}


def _inputs(record: Record) -> dict[str, str]:
    study, provenance = record.study, record.provenance
    facts = {"target": study.target, "task": study.task, "event": study.positive, "rows": f"{study.rows:,}"}
    facts |= {"classes": ", ".join(study.classes), "model": study.model}
    for name, each in (("data", provenance.data), ("test data", provenance.test), ("model", provenance.model)):
        if each:
            what = "predictions" if name == "model" else "values"
            facts |= {f"{name}, file": each.file, f"{name}, hash of the {what}": each.content_sha256[:16]}
    return {name: fact for name, fact in facts.items() if fact}


def _settings(record: Record) -> dict[str, str]:
    flat: dict[str, Any] = {}
    for name, value in record.provenance.settings.items():
        flat |= {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}
    given = {name: value for name, value in flat.items() if value not in (None, [])}
    return {name: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for name, v in given.items()}


def _versions(record: Record) -> dict[str, str]:
    return record.provenance.plugins | record.provenance.versions
