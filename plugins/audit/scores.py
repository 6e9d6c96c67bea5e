"""Scores as a reader sees them: a loss is positive, and stands beside a constant guess's."""

from featreport import Estimate, Importance, Metric, Study, Trial, prose


def shown(metric: Metric, estimate: Estimate) -> Estimate:
    """The score without scikit-learn's sign, and with an interval that stays within what the metric can be."""
    return estimate.times(metric.sign).within(*metric.limits)


def spelled(metric: Metric, estimate: Estimate) -> str:
    """The value alone."""
    value = shown(metric, estimate).value
    return prose.number(0 if abs(value) < 1e-12 and metric.sign > 0 else value)


def against_guess(study: Study, trial: Trial, capital: bool = True) -> str:
    """One sentence with the held-out score and the constant guess's."""
    metric = study.metric
    return (
        f"{prose.capital(trial.model) if capital else trial.model} has a held-out {metric.label} of "
        f"{spelled(metric, trial.score(metric))}, "
        f"against {spelled(metric, trial.guess_score(metric))} for a constant guess."
    )


def tested_loss(study: Study) -> str:
    """The loss that verdicts are tested on, whatever `metric` shows."""
    target = study.rows.target
    return f"recalibrated {target.loss_name}" if target.is_recalibrated else target.loss_name


def effect_of_shuffling(study: Study, trial: Trial, importance: Importance) -> str:
    """Such as "raises the squared error by 12%"."""
    return (
        f"raises the {tested_loss(study)} by {prose.percent(importance.loss.value / (trial.loss or trial.gain.value))}"
    )
