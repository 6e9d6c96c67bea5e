"""What changed between two reports. It reads only results, so it serves any plugin's section."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..prose import count, listing, number
from ..record.blocks import Facts
from ..record.record import Record
from ..record.results import Finding, Measure, Ranking, Score, Selection
from ..record.section import FRONT_PAGE, Section
from .changes_headlines import ABSENT, direction_changes, is_shortlist, score_of, shortlist_changes, spelled
from .changes_headlines import Change as Change
from .differences import differences, is_close, wording_of

TOPICS = (
    *("Target", "Score", "Shortlist", "Directions", "Verdicts", "Findings", "Inputs"),
    *("Importances beyond their intervals", "Headline figures", "Selections", "Features", "Settings", "Measures"),
    *("Rankings", "Sections", "Versions"),
)
LEADERS = 5
# Settings that change neither the rows nor the likelihood that a criterion such as AIC is taken on.
HARMLESS = {
    *("only", "skip", "jobs", "strict", "title", "about", "theme", "dictionary", "metric", "cleared", "segments"),
    *("features", "drop", "together", "protected", "model", "estimator", "challenger", "trust_pickle"),
}


def changes_between(old: Record, new: Record) -> list[Change]:
    """The changes, in the order of TOPICS. Only sections that gave a result in both reports are compared."""
    olds = {section.name: section for section in old.sections if section.status == "ok"}
    pairs = [(olds[each.name], each) for each in new.sections if each.name in olds and each.status == "ok"]
    changes = list(_changed("Score", score_of([was for was, _ in pairs]), score_of([now for _, now in pairs])))
    if _target(old) == _target(new):  # Another target, or another event, turns every effect for no reason of its own.
        changes += direction_changes(old, new, pairs)
    same_rows = _have_same_rows(old, new)
    for was, now in pairs:
        changes += _section_changes(was, now, same_rows)
    for topic, facts in (
        ("Target", _target),
        ("Sections", _statuses),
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


def _have_same_rows(old: Record, new: Record) -> bool:
    was, now = old.provenance.data, new.provenance.data
    same_table = was.content_sha256 == now.content_sha256 or (was.file_sha256 or "") == now.file_sha256
    settings = {change.subject.partition(".")[0] for change in _changed("", _settings(old), _settings(new))}
    return same_table and old.study.rows == new.study.rows and _target(old) == _target(new) and settings <= HARMLESS


def _section_changes(old: Section, new: Section, same_rows: bool) -> list[Change]:
    both = (old, new) if same_rows else (_without_criterion(old), _without_criterion(new))
    changes = [
        *_changed("Verdicts", *({each.feature: each.verdict for each in section.verdicts} for section in both)),
        *_changed("Findings", *(_findings(section) for section in both)),
        *_changed("Headline figures", *(_facts(section) for section in both)),
        *_measure_changes(*both),
    ]
    if is_shortlist(old) and is_shortlist(new):
        changes += shortlist_changes(old, new)
    else:
        changes += _selection_changes(new.name, old.selection, new.selection, same_rows)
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


def _without_criterion(section: Section) -> Section:
    """A criterion such as AIC is a sum over rows, so neither it nor a rise in it says anything across other rows."""
    if section.selection is None or is_shortlist(section):
        return section
    word = section.selection.criterion.casefold()
    return replace(
        section,
        measures=[each for each in section.measures if word not in each.name.casefold().split()],
        rankings=[each for each in section.rankings if word not in each.measure.casefold()],
    )


def _measure_changes(old: Section, new: Section) -> Iterator[Change]:
    """A section's main numbers where they changed, and its many others where the intervals part."""
    earlier = {(each.name, *each.features): each for each in old.measures}
    told = {*(each.name for each in new.rankings), new.selection and new.selection.criterion}
    for now in new.measures:
        was = earlier.get((now.name, *now.features))
        if was is None or new.position == FRONT_PAGE or now.name in told:
            continue
        is_main = not now.features and ": " not in now.name
        if number(was.value) != number(now.value) if is_main else _are_apart(was, now):
            of = f" of {listing(now.features)}" if now.features and now.name not in now.features else ""
            yield Change("Measures", f"{now.name}{of} in {new.name}", spelled(was), spelled(now))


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
    facts = facts[1:] if section.position == FRONT_PAGE else facts  # The first is the score.
    return {f"{fact.label} in {section.name}": fact.value for fact in facts}


def _selection_changes(name: str, old: Selection | None, new: Selection | None, same_rows: bool) -> Iterator[Change]:
    was, now = (each.selected if each else () for each in (old, new))
    for feature in dict.fromkeys((*now, *was)):
        if (feature in was) != (feature in now):
            states = ("selected" if feature in side else "not selected" for side in (was, now))
            yield Change("Selections", f"{feature} in {name}", *states)
    if old and new and old.criterion != new.criterion:
        yield Change("Selections", f"criterion of {name}", old.criterion, new.criterion)
    elif old and new and same_rows and not is_close(old.value, new.value):
        values = (f"{new.criterion} {each}" for each in _told_apart(old.value, new.value, fewest=5))
        yield Change("Selections", f"criterion of {name}", *values)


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
        if _are_apart(was, now):
            yield Change("Importances beyond their intervals", f"{now.feature} in {name}", spelled(was), spelled(now))
    for was, now in moved[:1]:
        subject = f"{name}, {now.feature} moved most of {count(len(moved), 'changed score')}"
        yield Change("Rankings", subject, *_told_apart(was.value, now.value))


def _are_apart(old: Score | Measure, new: Score | Measure) -> bool:
    return any(a.high is not None and b.low is not None and a.high < b.low for a, b in ((old, new), (new, old)))


def _told_apart(old: float, new: float, fewest: int = 3) -> tuple[str, str]:
    digits = next((digits for digits in range(fewest, 9) if number(old, digits) != number(new, digits)), fewest)
    return number(old, digits), number(new, digits)


def _features(record: Record) -> dict[str, str]:
    left_out = {column.name: "left out" for column in record.study.left_out}
    return left_out | {feature.name: feature.kind for feature in record.study.features}


def _statuses(record: Record) -> dict[str, str]:
    return {section.name: section.status for section in record.sections}


def _target(record: Record) -> dict[str, str]:
    study = record.study
    facts = {"target": study.target, "task": study.task, "event": study.positive, "classes": ", ".join(study.classes)}
    return {name: fact for name, fact in facts.items() if fact}


def _inputs(record: Record) -> dict[str, str]:
    study, provenance = record.study, record.provenance
    facts = {"rows": f"{study.rows:,}", "model": study.model}
    for name, each, what in (
        ("data", provenance.data, "values"),
        ("test data", provenance.test, "values"),
        ("model", provenance.model, "predictions"),
        ("challenger", provenance.challenger, "predictions"),
        ("estimator", provenance.estimator, "settings"),
        ("dictionary", provenance.dictionary, "values"),
    ):
        if each:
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
