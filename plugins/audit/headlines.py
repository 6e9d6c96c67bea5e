"""The sentences and figures that open page one."""

from featreport import SEVERITIES, Fact, Facts, Finding, Measure, Metric, Study, Trial, prose

from .advice import Advice
from .reasons import doubt_about
from .scores import shown, spelled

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
        return f"Keep {'all of ' if offered > 1 else ''}{pool}{first}: {names}."
    cost = advice.measure("cost")
    lead = "of the lead over a constant guess"
    price = f"costs {prose.percent(cost.value)} {lead}" if cost.value >= 0.001 else f"costs none {lead}"
    if cost.high is not None and cost.high >= 0.001:
        price += f", and at worst {prose.percent(cost.high)}"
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
    judged, metric, tests = study.models.judged, study.metric, study.reliance
    scores = [_score(f"{prose.capital(metric.label)} on unseen rows", metric, judged)]
    if tests and tests.trial is not judged:
        scores.append(_score("Without the suspects", metric, tests.trial))
    if advice:
        scores.append(_shortlisted(metric, advice.measure("score"), advice.measure("full_score")))
    comparison = f"{'Lower' if metric.sign < 0 else 'Higher'} is better{_comparison(metric, judged)}"
    scores.append(Fact("A constant guess", spelled(metric, judged.guess_score(metric)), comparison))
    if len(scores) < 4 and study.positive is not None and metric.name != "roc_auc" and judged.output != "label":
        scores.append(Fact("AUC", prose.number(judged.score(Metric("roc_auc")).value), "0.5 is chance, 1 is perfect"))
    severities = [finding.severity for finding in findings]
    detail = ", ".join(f"{severities.count(each)} {each}" for each in SEVERITIES)
    return Facts([*scores, Fact("Findings", str(len(findings)), detail)])


def _shortlisted(metric: Metric, score: Measure, full: Measure) -> Fact:
    few, every = (prose.number(metric.sign * each.value) for each in (score, full))
    return Fact("With the shortlist", few, f"The same refitted model has {every} with all")


def _score(label: str, metric: Metric, trial: Trial) -> Fact:
    score, detail = shown(metric, trial.score(metric)), prose.capital(trial.model.removeprefix("the "))
    if score.low is not None and score.high is not None:
        detail += f"; 95% interval {prose.number(score.low)} to {prose.number(score.high)}"
    return Fact(label, prose.number(score.value), detail)


def _comparison(metric: Metric, trial: Trial) -> str:
    score, guess = trial.score(metric).value, trial.guess_score(metric).value
    if score <= guess:
        return ", and the model is not"
    if metric.name == "r2" or (metric.sign < 0 and guess < 0):
        return f": the model makes {prose.percent(score if metric.name == 'r2' else 1 - score / guess)} less error"
    return ""
