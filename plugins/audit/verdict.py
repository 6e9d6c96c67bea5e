"""Page one: what to keep and at what cost, the score, the findings, and a row for each feature."""

from collections.abc import Iterator, Mapping

from featreport import (
    FRONT_PAGE,
    SEVERITIES,
    Block,
    Cell,
    Column,
    Estimate,
    Finding,
    Findings,
    Method,
    ModelError,
    Section,
    Study,
    Table,
    Text,
    Verdict,
    hookimpl,
    prose,
)

from .advice import Advice
from .headlines import facts, summary
from .reasons import Reason, reason_for
from .scores import effect_of_shuffling, tested_loss

PRINTED = 50
RAISING_FINDINGS = ("checks", "models")
URGENCY = {"suspect": 0, "useful": 1, "shared": 1, "no-evidence": 2, "undetermined": 2}
MEANINGS = {
    "suspect": "Suspect: a person must check it.",
    "useful": "Useful: the loss rises by more than chance.",
    "shared": "Shared: other features can stand in for it.",
    "no-evidence": "No evidence: these rows do not tell it from noise.",
    "undetermined": "Undetermined: these rows cannot tell.",
}


def verdict(study: Study, sections: Mapping[str, Section]) -> Section:
    """Page one: the features to keep and what that costs, the findings, and a verdict with its reason for each."""
    findings = sorted(
        dict.fromkeys(finding for section in sections.values() for finding in section.findings),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )
    try:
        return _page(study, sections, findings)
    except ModelError as error:
        gathered = [Findings(findings)] if findings else []
        return Section(
            summary=f"No verdict can be given. {error}", blocks=[*gathered, *_not_covered(_gaps(study, sections))]
        )


def _page(study: Study, sections: Mapping[str, Section], findings: list[Finding]) -> Section:
    tested, advice = study.reliance.importances if study.reliance else {}, Advice.of(sections)
    importances = {name: each.score for (name, *others), each in tested.items() if not others}
    order = _order(study, importances, advice)
    reasons = {name: reason_for(study, study.verdicts[name]) for name in order}
    questions = [each for each in findings if each.answers]
    others = [each for each in findings if not each.answers]
    blocks: list[Block] = [
        *([Findings(questions, style="questions")] if questions else []),
        facts(study, findings, advice),
        *([Findings(others)] if others else []),
        *_answers_given(study),
        *_not_covered([*_gaps(study, sections), *_other_inputs(study)]),
        *([advice.chart] if advice and advice.chart else []),
        _table(study, reasons, importances, advice),
    ]
    return Section(
        summary=summary(study, order, advice),
        verdicts=[Verdict(name, study.verdicts[name].verdict, reasons[name].full) for name in order],
        measures=[study.models.judged.score(study.metric).measure("score")],
        blocks=blocks,
    )


def _order(study: Study, importances: Mapping[str, Estimate], advice: Advice | None) -> list[str]:
    """Suspects, then the shortlist, then the rest by their importance."""
    place = {name: i for i, name in enumerate(advice.kept if advice else ())}
    shares = {each.feature: round(each.value, 3) for each in advice.ranking.scores} if advice and advice.ranking else {}

    def key(name: str) -> tuple[bool, int, float, int, float, str]:
        urgency, shuffled = URGENCY[study.verdicts[name].verdict], importances[name].value if name in importances else 0
        return urgency > 0, place.get(name, len(place)), -shares.get(name, 0), urgency, -shuffled, name

    return sorted(study.features, key=key)


def _gaps(study: Study, sections: Mapping[str, Section]) -> list[str]:
    """So that no reader takes a check that did not run for one that passed."""
    notes = []
    if failed := [name for name, section in sections.items() if section.status == "failed"]:
        notes.append(f"These sections failed: {prose.listing(failed)}.")
    if absent := [name for name in RAISING_FINDINGS if name not in sections]:
        notes.append(f"These sections were not run, so their findings are missing: {prose.listing(absent)}.")
    if (unused := study.rows_read - len(study.rows)) >= 0.01 * study.rows_read:
        notes.append(f"Of the table's {study.rows_read:,} rows, {unused:,} are left out. The data section says why.")
    if (shortlist := sections.get("shortlist")) and shortlist.status == "skipped":
        notes.append(f"There is no shortlist. {shortlist.reason}")
    return notes


def _other_inputs(study: Study) -> list[str]:
    notes = []
    if study.model and (trial := study.models.yours):
        inputs = [
            (name,)
            for name in study.model.columns
            if study.feature_of(name) is None and name not in (study.target, study.exposure)
        ]
        for (name,), each in study.models.shuffle(trial, inputs).items():
            if (each.loss.low or 0) > 0:
                effect = effect_of_shuffling(study, trial, each)
                notes.append(f"Your model also relies on {name}, which is not a feature here: shuffling it {effect}.")
    return notes


def _answers_given(study: Study) -> list[Block]:
    """What a person has settled, so that whoever signs the report sees on whose word it rests."""
    notes = [
        f"In {column}, {prose.listing((f'“{value}”' for value in values), word='or')} is taken to mean unknown."
        for column, values in study.missing.items()
    ]
    notes += [f"“{name}” was checked and cleared: “{reason}”." for name, reason in study.cleared.items()]
    return [Text(" ".join(notes), label="Answers given.", style="note")] if notes else []


def _not_covered(notes: list[str]) -> list[Block]:
    return [Text(" ".join(notes), label="Not covered.", style="note")] if notes else []


def _table(
    study: Study, reasons: Mapping[str, Reason], importances: Mapping[str, Estimate], advice: Advice | None
) -> Table:
    bars: dict[str, Cell] = {name: each.cell() for name, each in importances.items()}
    columns = [Column("Feature", "name"), Column("Importance", "bar"), Column("Verdict", "tag"), Column("Reason")]
    if advice and advice.ranking:
        # Twins halve each other's importance when shuffled, which would turn the priorities round.
        bars = {each.feature: 100 * each.value for each in advice.ranking.scores}
        columns[1:2] = [Column("Advice", "tag"), Column("Importance, %", "bar", 1)]
    rows: list[list[Cell]] = []
    for name, reason in reasons.items():
        rows.append([name, bars.get(name), study.verdicts[name].verdict, _reason(study, name, reason.brief, advice)])
        if advice and advice.ranking:
            rows[-1].insert(1, _what_to_do(study, name, advice))
    caption = "What to do with each feature" if advice else "A verdict for each feature"
    return Table(caption, columns, rows, top=PRINTED, searchable=True, note=_note(study, advice))


def _what_to_do(study: Study, name: str, advice: Advice) -> str:
    if study.verdicts[name].verdict == "suspect":
        return "check"
    return "keep" if name in advice.kept else "drop"


def _reason(study: Study, name: str, for_verdict: str, advice: Advice | None) -> str:
    each = study.verdicts[name]
    if advice is None or each.ground in ("suspect", "not-an-input"):
        return for_verdict
    if advice.partners(name):
        is_said = each.verdict == "shared" and name not in study.cleared
        return advice.reason(study, name) if is_said else f"{for_verdict} {advice.reason(study, name)}".strip()
    if (
        name in advice.kept
        and name not in study.cleared
        and (gone := [c for c in each.carriers if c not in advice.kept])
    ):
        return f"Stands in for {prose.listing(map(study.label, gone), 2)}. {advice.reason(study, name)}".strip()
    # That a feature without evidence adds little goes without saying.
    is_plain = name not in advice.kept and each.verdict == "no-evidence"
    return for_verdict if is_plain else f"{for_verdict} {advice.reason(study, name)}".strip()


def _note(study: Study, advice: Advice | None) -> str:
    trial = study.reliance.trial if study.reliance else study.models.judged
    given = {each.verdict for each in study.verdicts.values()}
    importance = f"the {study.metric.worsening} when the feature is shuffled"
    if advice and advice.ranking:
        importance = f"{advice.ranking.measure[:1].lower()}{advice.ranking.measure[1:]}, in the shortlist's model"
        importance += "; for a dropped feature, what it would add"
    without = "" if trial is study.models.judged else " without the suspects"
    notes = [
        f"Importance: {importance}.",
        f"Verdicts: {trial.model}{without}, on {trial.where}. The loss is its {tested_loss(study)}.",
        *(meaning for name, meaning in MEANINGS.items() if name in given),
        "A verdict is about one feature among all, and the advice about the set. Neither shows cause."
        if advice
        else "No verdict shows cause.",
    ]
    return " ".join(notes)


@hookimpl
def featreport_summaries() -> Iterator[Method]:
    yield Method("verdict", "Verdict", verdict, kind="audit", position=FRONT_PAGE)
