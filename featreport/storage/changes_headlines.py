"""The changes that a reader looks for first: the model, its scores, the shortlist, and effects that turned round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..prose import capital, listing, number
from ..record.record import Record, Subject
from ..record.results import Measure, Score
from ..record.section import Section

ABSENT = "none"
NOT_IN_TABLE = "not in the table"
REMOVED = "removed from the table"

Pairs = Sequence[tuple[Section, Section]]


@dataclass(frozen=True)
class Change:
    """One thing that changed, spelled as it was and as it is."""

    topic: str
    subject: str
    old: str
    new: str


def spelled(estimate: Score | Measure, sign: int = 1) -> str:
    """A value with its interval. A loss is stored as a negative score, and `sign` turns it back."""
    value = sign * estimate.value
    if estimate.low is None or estimate.high is None:
        return number(value, digits=1 if value.is_integer() else 3)
    low, high = sorted([sign * estimate.low, sign * estimate.high])
    return f"{number(value)} ({number(low)} to {number(high)})"


def score_sign(study: Subject) -> int:
    """What turns a stored score into the number that the report prints."""
    return -1 if study.lower_is_better else 1


def is_headline(measure: Measure) -> bool:
    """Whether a measure is of the whole table, and not of some features or, as in "score: age = 30", some rows."""
    return not measure.features and ": " not in measure.name


def measure_pairs(old: Section, new: Section) -> list[tuple[Measure, Measure]]:
    """The measures that both sections have."""
    earlier = {(each.name, *each.features): each for each in old.measures}
    return [(earlier[key], each) for each in new.measures if (key := (each.name, *each.features)) in earlier]


def model_changes(old: Record, new: Record, pairs: Pairs) -> Iterator[Change]:
    """Another kind of model is judged, or the same kind with other settings or predictions."""
    named = [(was.model, now.model) for was, now in pairs if was.model and now.model and now.role != "shortlist"]
    was, now = named[0] if named else (old.study.model, new.study.model)
    if was != now:
        yield Change("Model", "the judged model", was or "a reference model", now or "a reference model")
        return
    before, after = old.provenance, new.provenance
    # The hash is of predictions on the held-out rows, so on other rows it differs even for the same model.
    same_rows = (before.test or before.data).content_sha256 == (after.test or after.data).content_sha256
    if same_rows and before.model and after.model and before.model.content_sha256 != after.model.content_sha256:
        yield Change("Model", "the judged model", was or ABSENT, f"{now}, with other predictions for the same rows")
    if before.versions.get("featreport") != after.versions.get("featreport"):
        return  # Another release may hash the same settings differently.
    if before.estimator and after.estimator and before.estimator.content_sha256 != after.estimator.content_sha256:
        yield Change("Model", "the judged model", was or ABSENT, f"{now}, with other settings")


def score_changes(study: Subject, pairs: Pairs) -> Iterator[Change]:
    """The headline scores of two reports in one metric. One that several sections repeat is told once."""
    sign, told = score_sign(study), set()
    for old, new in pairs:
        scores = [(was, now) for was, now in measure_pairs(old, new) if now.role == "score" and is_headline(now)]
        for was, now in scores:
            sides = spelled(was, sign), spelled(now, sign)
            if number(was.value) != number(now.value) and sides not in told:
                told.add(sides)
                yield Change("Score", f"{capital(study.metric)} ({now.name.replace('_', ' ')} in {new.name})", *sides)
        if not scores and old.model and new.model and new.role == "shortlist":
            subject = f"not compared in {new.name}, whose scores were measured in different ways"
            yield Change("Score", subject, old.model, new.model)


def shortlist_changes(old: Record, new: Record) -> Iterator[Change]:
    """A line for each kind of move, such as from keep to drop, with all the features that made it."""
    if old.shortlist is None or new.shortlist is None:
        return
    moves: dict[tuple[str, str], list[str]] = {}
    for name in old.shortlist:
        if name not in new.shortlist:
            moves.setdefault(("keep", state_in(new, name, "drop", REMOVED)), []).append(name)
    for name in new.shortlist:
        if name not in old.shortlist:
            moves.setdefault((state_in(old, name, "drop", NOT_IN_TABLE), "keep"), []).append(name)
    for states, names in moves.items():
        yield Change("Shortlist", listing(names, len(names)), *states)


def state_in(record: Record, name: str, as_feature: str, if_absent: str) -> str:
    """What to say of a column that a result lacks. It is no judgement on one that the report never considered."""
    if any(name == feature.name for feature in record.study.features):
        return as_feature
    if any(name in feature.columns for feature in record.study.features):
        return "part of another feature"
    if any(name == column.name for column in record.study.left_out):
        return "left out"
    return if_absent


def direction_changes(old: Record, new: Record, pairs: Pairs) -> Iterator[Change]:
    """For each feature, what turned round in the section nearest to the user's model.

    A feature that shows no evidence in either report has a sign by chance, so it is left out.
    """
    told = _without_evidence(old) & _without_evidence(new)
    for before, after in sorted(pairs, key=lambda pair: _distance_from_model(pair[1])):
        turned: set[str] = set()
        for was, now in measure_pairs(before, after):
            if now.role == "direction" and was.value != now.value:
                what, sides = now.name, (_way(was.value), _way(now.value))
            elif now.role == "coefficient" and was.value * now.value < 0:
                what = f"direction of the coefficient “{now.name.removeprefix('coefficient: ')}”"
                sides = _signed(was.value), _signed(now.value)
            else:
                continue
            if not told.issuperset(now.features):
                turned.update(now.features)
                yield Change("Directions", f"{' × '.join(now.features)}, {what} in {after.name}", *sides)
        told |= turned


def _distance_from_model(section: Section) -> tuple[bool, bool]:
    """The model's own coefficients, then its effects, then the coefficients of a search that was run in its place."""
    return section.selection is not None, not any(each.role == "coefficient" for each in section.measures)


def _without_evidence(record: Record) -> set[str]:
    """Unless one of the model's own coefficients for the feature has an interval that leaves no doubt of its sign."""
    names = {name for name, each in record.verdicts.items() if each.verdict == "no-evidence"}
    for section in record.sections:
        for each in section.measures:
            if each.role == "coefficient" and not section.selection and (each.low or 0) * (each.high or 0) > 0:
                names -= set(each.features)
    return names


def _way(direction: float) -> str:
    if direction == 0:
        return "both ways"
    return "up" if direction > 0 else "down"


def _signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)
