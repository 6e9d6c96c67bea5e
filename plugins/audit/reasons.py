"""Each verdict's reason in words: in full for the record, and in brief for page one."""

from typing import NamedTuple

from featreport import Judgement, Reliance, Study, prose

from .scores import tested_loss

WITHOUT_IT = {
    "shuffled": ("With {name} shuffled, the model loses {cost}", "shuffling it costs {cost}"),
    "estimated": (
        "Given an estimate from {them} in place of {name}, the model loses {cost}",
        "an estimate from {them} costs {cost}",
    ),
    "refitted": ("Fitted again without {name}, the model loses {cost}", "a refit without it costs {cost}"),
}


class Reason(NamedTuple):
    full: str
    brief: str


def reason_for(study: Study, each: Judgement) -> Reason:
    """Why a feature has its verdict."""
    if each.ground == "suspect" or study.reliance is None:
        suspect = next(one for one in study.suspects if one.feature == each.feature and one.cleared is None)
        return Reason(*[f"It {suspect.evidence}."] * 2)
    full, brief = _on_its_ground(study, study.reliance, each)
    names = dict.fromkeys([each.feature, *study.columns_of(each.feature)])
    cleared = "".join(f" Cleared by a person: “{study.cleared[name]}”." for name in names if name in study.cleared)
    return Reason(full + cleared, (brief + cleared).strip())


def doubt_about(study: Study, tests: Reliance) -> str:
    """Why no feature can be judged."""
    if study.doubt:
        return study.doubt
    if tests.shortage:
        return f"There are {tests.shortage}, which is too few to tell."
    loss = tested_loss(study)
    how = (
        "is below a constant guess's by no more than chance"
        if tests.trial.gain.value > 0
        else "is no lower than a constant guess's"
    )
    return f"The model's {loss} {how}, so its use of any feature shows nothing."


def _on_its_ground(study: Study, tests: Reliance, each: Judgement) -> Reason:
    match each.ground:
        case "doubtful-rows" | "few-rows" | "weak-model":
            return Reason(doubt_about(study, tests), "")
        case "not-an-input":
            return Reason("Your model does not take it as an input.", "Not an input of your model.")
        case "constant":
            return Reason(
                "It has one value in all held-out rows, so shuffling it can show nothing.",
                "Constant in the held-out rows.",
            )
        case "unused":
            missed = _could_miss(each) if each.could_miss else ""
            unused = f"{'Your' if study.model or study.estimator else 'The reference'} model does not use it"
            return Reason(f"{unused}: shuffling it changes no prediction.{missed}", f"{unused}.")
        case "replaceable":
            return _replaceable(study, each)
        case _:
            return _tested(study, tests, each)


def _tested(study: Study, tests: Reliance, each: Judgement) -> Reason:
    rise, loss = each.rise or 0, tested_loss(study)
    close, briefly = (" It is a close call.", ", a close call") if each.is_close else ("", "")
    if each.verdict == "useful":
        return Reason(
            f"Shuffling it raises the {loss} by {prose.percent(rise)}, which is more than chance.{close}",
            f"Shuffled: loss {_up(rise)}{briefly}.",
        )
    missed, most = _could_miss(each), _up(each.could_miss or 0)
    if rise <= 0:
        return Reason(f"Shuffling it does not raise the {loss}.{missed}", f"Shuffled: no loss (at most {most}).")
    among = f" among {len(tests.features):,} features" if tests.importances[each.feature,].p_value < 0.025 else ""
    return Reason(
        f"Shuffling it raises the {loss} by {prose.percent(rise)}, which could be chance{among}.{close}{missed}",
        f"Shuffled: loss {_up(rise)} (at most {most}){briefly}.",
    )


def _could_miss(each: Judgement) -> str:
    if not each.could_miss:
        return " These rows leave no room for a rise."
    return f" These rows could have missed a rise of up to {prose.percent(max(each.could_miss, 0.001))}."


def _replaceable(study: Study, each: Judgement) -> Reason:
    several, lost = len(each.carriers) > 1, each.cost or 0
    cost = "next to nothing" if lost < 0.001 else f"{prose.percent(min(lost, 0.049))} of the lead"
    full, brief = (
        text.format(name=study.label(each.feature), them="them" if several else "it", cost=cost)
        for text in WITHOUT_IT[each.basis or "shuffled"]
    )
    carriers = prose.listing(map(study.label, each.carriers), 3)
    verb = "say" if several else "says"
    alike = "much the same" if (each.association or 0) >= 0.7 else "all that it says of the target"
    over = "" if lost < 0.001 else " over a guess"
    return Reason(
        f"{carriers} {verb} {alike} (association {each.association:.2f}). {full}{over}.",
        f"Overlaps {prose.listing(map(study.label, each.carriers), 2)}; {brief}.",
    )


def _up(share: float) -> str:
    return f"+{prose.percent(share)}" if share >= 0.001 else "+0.0%"
