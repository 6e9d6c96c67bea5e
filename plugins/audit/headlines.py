"""The sentences and figures that open page one."""

import numpy as np

from featreport import SEVERITIES, Fact, Facts, Finding, Measure, Metric, Study, Trial, prose

from .advice import Advice
from .reasons import doubt_about
from .scores import spelled

NAMED = 12


def summary(study: Study, order: list[str], advice: Advice | None) -> str:
    """What to check first, and what to keep at what cost. Features are named in the order given."""
    named: dict[str, list[str]] = {}
    for name in order:
        named.setdefault(study.verdicts[name].verdict, []).append(study.label(name))
    sentences = [f"Check {prose.listing(named['suspect'], 4)} before anything else."] if "suspect" in named else []
    tests = study.reliance
    if advice:
        sentences.append(_keep(study, advice, "suspect" in named))
    if tests and (study.doubt or tests.shortage or tests.is_weak):
        sentences.append(f"No feature can be judged singly. {doubt_about(study, tests)}")
    elif tests and not advice:
        sentences += _relies_on(study, named)
    return " ".join(sentences)


def _keep(study: Study, advice: Advice, has_suspects: bool) -> str:
    offered = sum(study.is_input(name) and each.verdict != "suspect" for name, each in study.verdicts.items())
    pool = prose.count(offered, f"{'other ' if has_suspects else ''}{'input' if study.model else 'feature'}")
    pool = f"your model's {pool}" if study.model else f"the {pool}"
    names = prose.listing(map(study.label, advice.kept), NAMED)
    first = ", strongest first" if len(advice.kept) > 1 else ""
    if len(advice.kept) == offered:
        return f"Keep {pool}{first}: {names}. The search found none to spare."
    cost = advice.measure("cost")
    lead = "of the lead over a constant guess"
    price = f"costs {prose.percent(cost.value)} {lead}" if cost.value >= 0.001 else f"costs none {lead}"
    if cost.high is not None and cost.high >= 0.001:
        price += f" (up to {prose.percent(cost.high)} in the 95% interval)"
    return f"Keep {len(advice.kept):,} of {pool}{first}: {names}. On unseen rows, dropping the rest {price}."


def _relies_on(study: Study, named: dict[str, list[str]]) -> list[str]:
    """Without a shortlist. Verdicts on single features add up to no set, so this advises none."""
    subject = "Your model" if study.model else "Without them, the model" if "suspect" in named else "The model"
    sentences = []
    if relied := [*named.get("useful", ())]:
        sentences.append(f"{subject} predicts worse when {prose.listing(relied, 6, 'or')} is shuffled.")
    if shared := named.get("shared"):
        also = "It also" if relied else subject
        sentences.append(f"{also} draws on {prose.listing(shared, 4)}, for which other features can stand in.")
    return sentences or ["These rows do not show that any one feature helps."]


def facts(study: Study, findings: list[Finding], advice: Advice | None) -> Facts:
    """The held-out scores beside a constant guess's, and the count of findings."""
    judged, metric = study.models.judged, study.metric
    severities = [finding.severity for finding in findings]
    counts = ", ".join(f"{severities.count(each)} {each}" for each in SEVERITIES)
    comparison = f"{'Lower' if metric.sign < 0 else 'Higher'} is better{_comparison(study, advice)}"
    guess = Fact("A constant guess", spelled(metric, judged.guess_score(metric)), comparison)
    return Facts([*_scores(study, advice), guess, Fact("Findings", str(len(findings)), counts)])


def _scores(study: Study, advice: Advice | None) -> list[Fact]:
    """The judged model's score, unless it is only a stand-in and the shortlist's two say it better."""
    judged, metric, clean = study.models.judged, study.metric, study.reliance.trial if study.reliance else None
    label, has_suspects = prose.capital(metric.label), clean not in (None, judged)
    own = _score(f"{label} {'with the suspects' if has_suspects else 'on unseen rows'}", study, judged)
    if advice is None:
        return [own, _score("Without the suspects", study, clean)] if clean and has_suspects else [own]
    few, every = advice.measure("score"), advice.measure("full_score")
    if study.model or study.estimator:
        detail = f"{_spelled(metric, every.value)} with all, both {'by a stand-in' if study.model else 'refitted'}"
        return [own, Fact("With the shortlist", _spelled(metric, few.value), detail)]
    return [
        Fact(f"{label} with the shortlist", _spelled(metric, few.value), _interval(metric, few)),
        own if has_suspects else Fact("With all features", _spelled(metric, every.value), _interval(metric, every)),
    ]


def _score(label: str, study: Study, trial: Trial) -> Fact:
    score = trial.score(study.metric).measure("score")
    details = [prose.capital(trial.model.removeprefix("the ")), _interval(study.metric, score)]
    if study.positive is not None and study.metric.name != "roc_auc" and trial.output != "label":
        details.append(f"AUC {prose.number(trial.score(Metric('roc_auc')).value)}")
    return Fact(label, _spelled(study.metric, score.value), "; ".join(filter(None, details)))


def _spelled(metric: Metric, score: float) -> str:
    return prose.number(metric.sign * score)


def _interval(metric: Metric, score: Measure) -> str:
    if score.low is None or score.high is None:
        return ""
    low, high = np.clip(sorted([metric.sign * score.low, metric.sign * score.high]), *metric.limits)
    return f"95% interval {prose.number(low)} to {prose.number(high)}"


def _comparison(study: Study, advice: Advice | None) -> str:
    metric, judged = study.metric, study.models.judged
    who, score, guess = "model", judged.score(metric).value, judged.guess_score(metric).value
    if advice and not (study.model or study.estimator):
        who, score = "shortlist", advice.measure("score").value
    if score <= guess:
        return f", and the {who} is not"
    if metric.name == "r2" or (metric.sign < 0 and guess < 0):
        return f": the {who} makes {prose.percent(score if metric.name == 'r2' else 1 - score / guess)} less error"
    return ""
