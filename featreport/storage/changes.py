"""What changed between two reports. It reads only results, so it serves any plugin's section.

Two numbers are set side by side only if they measure the same thing: the same target, in the same metric and unit.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..prose import count, listing, number
from ..record.blocks import Facts
from ..record.record import Record
from ..record.results import Finding, Measure, Ranking, Score
from ..record.section import FRONT_PAGE, Section
from . import changes_headlines as headlines
from .changes_headlines import ABSENT, NOT_IN_TABLE, REMOVED, is_headline, spelled, state_in
from .changes_headlines import Change as Change
from .differences import differences, is_close, wording_of
from .migrating import with_units

TOPICS = (
    *("Model", "Target", "Score", "Shortlist", "Directions", "Verdicts", "Findings", "Inputs"),
    *("Importances beyond their intervals", "Headline figures", "Selections", "Features", "Settings", "Measures"),
    *("Rankings", "Sections", "Versions"),
)
TOP_FEATURES = 5
# Settings that change neither the rows nor the likelihood that a criterion such as AIC is taken on.
HARMLESS = {
    *("only", "skip", "jobs", "strict", "title", "about", "theme", "dictionary", "metric", "cleared", "segments"),
    *("features", "drop", "together", "protected", "model", "estimator", "challenger", "trust_pickle", "unmasked"),
}


def changes_between(old: Record, new: Record) -> list[Change]:
    """The changes, in the order of TOPICS. Only sections that gave a result in both reports are compared."""
    old, new = with_units(old), with_units(new)
    reports = _Reports(old, new)
    earlier = {section.name: section for section in old.sections if section.status == "ok"}
    pairs = [(earlier[each.name], each) for each in new.sections if each.name in earlier and each.status == "ok"]

    changes = [*headlines.model_changes(old, new, pairs), *headlines.shortlist_changes(old, new)]
    if reports.same_target:  # Another target, or another event, turns every effect for no reason of its own.
        changes += headlines.direction_changes(old, new, pairs)
    if reports.same_metric and new.study.metric:
        changes += headlines.score_changes(new.study, pairs)
    elif any(measure.role == "score" for pair in pairs for section in pair for measure in section.measures):
        metrics = (f"{each.study.metric or 'an unrecorded metric'} of {each.study.target}" for each in (old, new))
        changes.append(Change("Score", "not compared, as the metric or the target may differ", *metrics))
    for was, now in pairs:
        changes += reports.section_changes(was, now)
    changes += reports.changed_features("Features", _features(old), _features(new))
    for topic, facts in (
        ("Target", _target),
        ("Sections", _statuses),
        ("Inputs", _inputs),
        ("Settings", _settings),
        ("Versions", _versions),
    ):
        changes += _changed(topic, facts(old), facts(new))
    return sorted(changes, key=lambda change: TOPICS.index(change.topic))


@dataclass(frozen=True)
class _Reports:
    """The two reports, and what they have in common."""

    old: Record
    new: Record

    @property
    def same_target(self) -> bool:
        return _target(self.old) == _target(self.new)

    @property
    def same_metric(self) -> bool:
        return self.same_target and self.old.study.metric.casefold() == self.new.study.metric.casefold()

    @property
    def same_rows(self) -> bool:
        was, now = self.old.provenance.data, self.new.provenance.data
        same_table = was.content_sha256 == now.content_sha256 or (was.file_sha256 or "") == now.file_sha256
        settings = {each.subject.partition(".")[0] for each in _changed("", _settings(self.old), _settings(self.new))}
        return same_table and self.old.study.rows == self.new.study.rows and self.same_target and settings <= HARMLESS

    def section_changes(self, old: Section, new: Section) -> list[Change]:
        """All but the headlines."""
        was, now = old, new
        if not self.same_rows:
            was, now = _without_criterion(old), _without_criterion(new)
        changes = [
            *self.changed_features("Verdicts", _verdicts(was), _verdicts(now)),
            *self._finding_changes(was, now),
            *self._ranking_changes(was, now),
        ]
        if new.role != "shortlist":
            changes += self._selection_changes(was, now)
        # A measure has no unit of its own. It is that of the metric, or of one of the section's rankings.
        same_units = [each.measure for each in was.rankings] == [each.measure for each in now.rankings]
        if self.same_metric and same_units and new.position != FRONT_PAGE:
            changes += _changed("Headline figures", _facts(was), _facts(now))
            changes += self._measure_changes(was, now)
        if not changes and any(differences(wording_of(old), wording_of(new))):
            changes.append(Change("Sections", f"{new.name}, other text or figures", "as they were", "changed"))
        return changes

    def changed_features(
        self, topic: str, old: Mapping[str, str], new: Mapping[str, str], otherwise: str = ABSENT
    ) -> Iterator[Change]:
        """What is said of each feature. Of one that a report does not have, it says where the column went."""
        for name in {**new, **old}:
            if old.get(name) != new.get(name):
                was = old.get(name) or state_in(self.old, name, otherwise, NOT_IN_TABLE)
                yield Change(topic, name, was, new.get(name) or state_in(self.new, name, otherwise, REMOVED))

    def _finding_changes(self, old: Section, new: Section) -> Iterator[Change]:
        was, now = _severities(old), _severities(new)
        if _has_measured_questions(self.old) != _has_measured_questions(self.new):
            questions = {_title(new, finding) for finding in (*old.findings, *new.findings) if finding.settings}
            for title in questions & was.keys() & now.keys():
                del was[title], now[title]
        return _changed("Findings", was, now)

    def _selection_changes(self, old: Section, new: Section) -> Iterator[Change]:
        for change in self.changed_features("Selections", _selected(old), _selected(new), "not selected"):
            yield replace(change, subject=f"{change.subject} in {new.name}")
        was, now, subject = old.selection, new.selection, f"criterion of {new.name}"
        if was and now and was.criterion != now.criterion:
            yield Change("Selections", subject, was.criterion, now.criterion)
        elif was and now and self.same_rows and not is_close(was.value, now.value):
            values = _told_apart(was.value, now.value, fewest=5)
            yield Change("Selections", subject, *(f"{now.criterion} {value}" for value in values))

    def _measure_changes(self, old: Section, new: Section) -> Iterator[Change]:
        """A section's main numbers where they changed, and its many others where the intervals part."""
        told_elsewhere = {*(each.name for each in new.rankings), new.selection and new.selection.criterion}
        for was, now in headlines.measure_pairs(old, new):
            is_score = "score" in (was.role, now.role)
            if now.name in told_elsewhere or (is_score and (is_headline(now) or not self.new.study.metric)):
                continue
            if _are_apart(was, now) or (is_headline(now) and number(was.value) != number(now.value)):
                sign = headlines.score_sign(self.new.study) if is_score else 1
                of = f" of {listing(now.features)}" if now.features and now.name not in now.features else ""
                yield Change("Measures", f"{now.name}{of} in {new.name}", spelled(was, sign), spelled(now, sign))

    def _ranking_changes(self, old: Section, new: Section) -> Iterator[Change]:
        olds, news = _rankings(old), _rankings(new)
        units = ({name: each.measure or "given" for name, each in side.items()} for side in (olds, news))
        yield from _changed("Rankings", *units)
        for name, now in news.items():
            if name in olds:
                yield from _changed("Rankings", _about(name, olds[name]), _about(name, now))
                if self.same_target and olds[name].measure == now.measure:
                    yield from _importance_changes(name, olds[name], now)


def _changed(topic: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    for subject in {**new, **old}:
        if old.get(subject) != new.get(subject):
            yield Change(topic, subject, old.get(subject, ABSENT), new.get(subject, ABSENT))


def _without_criterion(section: Section) -> Section:
    """A criterion such as AIC is a sum over rows, so neither it nor a rise in it says anything across other rows."""
    if section.selection is None or section.role == "shortlist":
        return section
    word = section.selection.criterion.casefold()
    return replace(
        section,
        measures=[each for each in section.measures if word not in each.name.casefold().split()],
        rankings=[each for each in section.rankings if word not in each.measure.casefold()],
    )


def _has_measured_questions(record: Record) -> bool:
    """A question's severity is lowered only where the shortlist ran, which an excerpt need not show."""
    return bool(record.excerpt_of) or any(section.role == "shortlist" for section in record.sections)


def _severities(section: Section) -> dict[str, str]:
    severities: dict[str, list[str]] = {}
    for finding in section.findings:
        severities.setdefault(_title(section, finding), []).append(finding.severity)
    return {title: listing(sorted(found)) for title, found in severities.items()}


def _title(section: Section, finding: Finding) -> str:
    features = f" ({', '.join(sorted(finding.features))})" if finding.features else ""
    return f"{finding.code}{features} in {section.name}"


def _verdicts(section: Section) -> dict[str, str]:
    return {each.feature: each.verdict for each in section.verdicts}


def _selected(section: Section) -> dict[str, str]:
    return dict.fromkeys(section.selection.selected, "selected") if section.selection else {}


def _facts(section: Section) -> dict[str, str]:
    facts = [fact for block in section.blocks if isinstance(block, Facts) for fact in block.facts]
    return {f"{fact.label} in {section.name}": fact.value for fact in facts}


def _rankings(section: Section) -> dict[str, Ranking]:
    """By names such as "permutation" and "xgboost (gain)"."""
    return {
        section.name if each.name == section.name else f"{section.name} ({each.name})": each
        for each in section.rankings
    }


def _about(name: str, ranking: Ranking) -> dict[str, str]:
    first = ", ".join(score.feature for score in ranking.scores[:TOP_FEATURES])
    return {f"{name}, top features": first, f"{name}, model": ranking.model or ABSENT}


def _importance_changes(name: str, old: Ranking, new: Ranking) -> Iterator[Change]:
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
    if old.is_integer() and new.is_integer():
        return f"{old:,.0f}", f"{new:,.0f}"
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
    facts["exposure"] = str(record.provenance.settings.get("exposure") or "")
    return {name: fact for name, fact in facts.items() if fact}


def _inputs(record: Record) -> dict[str, str]:
    provenance = record.provenance
    facts: dict[str, str | None] = {"rows": f"{record.study.rows:,}"}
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
