"""How well each model predicts. Importance means nothing for a poor one."""

from collections.abc import Iterator

from featreport import (
    Block,
    Cell,
    Column,
    Estimate,
    Finding,
    InputError,
    Interval,
    Method,
    Metric,
    Section,
    Study,
    Table,
    Text,
    Trial,
    hookimpl,
    prose,
)

from .diagnostics import diagnostics
from .scores import against_guess, shown

OVERFIT_GAP = 0.2
CALIBRATION_COST = 0.02


def models(study: Study) -> Section:
    """Training and held-out scores of each model beside a constant guess."""
    judged = study.models.judged
    trials = [*([judged] if judged.is_users else []), *study.models.references()]
    rows = [_row(study, trial, prose.capital(trial.model.removeprefix("the "))) for trial in trials]
    summary = against_guess(study, judged)
    if (clean := study.unsuspected) is not None and clean is not study.models:
        rows.append(_row(study, clean.best, f"{prose.capital(clean.best.model.removeprefix('the '))}, no suspects"))
        summary += f" Without the suspects, {against_guess(study, clean.best, capital=False)}"
    metrics = _metrics(study)
    rows.append(["Constant guess", *(shown(metric, judged.guess_score(metric)).value for metric in metrics), None])
    columns = [Column("Model"), *(Column(prose.capital(metric.label), "number") for metric in metrics)]
    columns.append(Column(f"Training {study.metric.label}", "number"))
    references = study.models.holdout.label
    where = (
        judged.where
        if judged.where == references
        else f"{judged.where} for your model, and {references} for the others"
    )
    blocks: list[Block] = [
        Text(_method(study, judged), label="What it measures."),
        Table("Held-out scores", columns, rows, note=f"On {where}, with 95% intervals. {_directions(metrics)}"),
        *([Text(f"{study.model.outline}.", label="Your model.")] if study.model else []),
        Text(
            " ".join(
                f"{prose.capital(each.model)}: {study.models.learner(each.name).settings}."
                for each in study.models.references()
            ),
            label="The reference models.",
            style="note",
        ),
        *diagnostics(study, judged),
    ]
    return Section(summary=summary, findings=[*_weak(study), *_overfit(study), *_miscalibrated(study)], blocks=blocks)


def _metrics(study: Study) -> list[Metric]:
    names = ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
    if study.classes:
        names = ["roc_auc" if study.positive is not None else "roc_auc_ovr", "neg_log_loss", "neg_brier_score"]
    return [Metric(name) for name in dict.fromkeys([study.metric.name, *names])]


def _row(study: Study, trial: Trial, label: str) -> list[Cell]:
    def possible(metric: Metric) -> bool:
        ranks = trial.output == "score" and "auc" in metric.name
        return trial.output in ("value", "probability") or metric == study.metric or ranks

    def cell(scored: Trial, metric: Metric) -> Cell:
        try:
            return shown(metric, scored.score(metric)).cell()
        except InputError:  # A deviance, say, of a reference that predicts below zero.
            if trial is study.models.judged:
                raise
            return None

    training = study.models.on_training_rows(trial)
    fitted = cell(training, study.metric) if training else None
    return [
        label,
        *(cell(trial, metric) if possible(metric) else None for metric in _metrics(study)),
        fitted.value if isinstance(fitted, Interval) else fitted,
    ]


def _method(study: Study, judged: Trial) -> str:
    text = f"{study.models.method} A constant guess predicts the same for every row, so a useful model must beat it."
    if not judged.is_users:
        loss = "log loss" if study.classes else "squared error"
        return f"{text} No model was given, so the reference with the lowest held-out {loss} stands in."
    if judged.output in ("score", "label"):
        text += f" Your model gives no probabilities, so it is scored by {study.metric.label}."
    return f"{text} Your model was not refitted. The reference models show what the same rows allow."


def _directions(metrics: list[Metric]) -> str:
    higher, lower = ([metric.label for metric in metrics if metric.sign == sign] for sign in (1, -1))
    return f"Higher is better for {prose.listing(higher)}, and lower for {prose.listing(lower)}."


def _weak(study: Study) -> Iterator[Finding]:
    if (tests := study.reliance) is None or not tests.is_weak:
        return
    trial = tests.trial
    without = "Without the suspects, " if len(tests.features) < len(study.features) else ""
    loss = "log loss, even after recalibration," if study.classes else "squared error"
    beyond = " by more than chance" if trial.gain.value > 0 else ""
    message = f"{without}{trial.model} does not beat a constant guess{beyond} on held-out rows."
    yield Finding(
        "weak-model",
        "high",
        [],
        f"{prose.capital(message)} Its {loss} is {prose.number(1 - trial.skill)} times the guess's.",
        "Do not rely on any importance in this report. Check the target, or find more rows or better features.",
    )


def _overfit(study: Study) -> Iterator[Finding]:
    """Only for the user's model: a reference forest is meant to fit its training rows closely."""
    trial = study.models.yours
    if trial is None or (training := study.models.on_training_rows(trial)) is None:
        return
    fitted, held = (each.gain.times(1 / (each.gain.value + each.loss)) for each in (training, trial))
    if fitted.value - held.value > max(OVERFIT_GAP, (fitted.margin or 0) + (held.margin or 0)):
        yield Finding(
            "overfit",
            "medium",
            [],
            f"Your model removes {prose.percent(fitted.value)} of a constant guess's error on its training rows, but "
            f"{prose.percent(held.value) if held.value > 0 else 'none'} on held-out rows.",
            "Quote only held-out figures, distrust its impurity and gain importances, and try a simpler model.",
        )


def _miscalibrated(study: Study) -> Iterator[Finding]:
    trial = study.models.yours
    if trial is None or trial.output != "probability":
        return
    cost: Estimate = trial.miscalibration
    if cost.value > CALIBRATION_COST * (trial.gain.value + trial.loss) and (cost.low or 0) > 0:
        rows, means = trial.rows, ""
        if study.positive is not None:
            predicted, observed = (prose.percent(float(each @ rows.shares)) for each in (trial.outputs[:, 1], rows.y))
            means = f" On average it predicts {predicted} “{study.positive}”, and {observed} are."
        yield Finding(
            "miscalibrated",
            "medium",
            [],
            f"Your model's probabilities cannot be taken at face value: recalibrating them lowers its log loss from "
            f"{prose.number(-trial.score(Metric('neg_log_loss')).value)} to {prose.number(trial.loss)}.{means}",
            "Recalibrate it before its outputs are used as probabilities. The verdicts already allow for this.",
        )


@hookimpl
def featreport_methods() -> Iterator[Method]:
    yield Method("models", "How well the models predict", models, kind="audit", position=300)
