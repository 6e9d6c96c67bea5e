"""The words for the model, the rows and the criterion, which all four sections share."""

from collections.abc import Iterator

from featreport import FEWEST_SHOWN, Text, prose

from .engine.design import CURVE_KNOTS, Category, Quantity
from .engine.log_link import QuasiPoisson, TweedieFamily
from .engine.search import Plan
from .engine.separation import Separation
from .searches import Searches

CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}
SEARCHES = {"backward": "backward elimination", "forward": "forward selection", "stepwise": "stepwise selection"}


def criterion(searches: Searches) -> str:
    """Name the criterion, such as "AIC" or "design-based QBIC"."""
    name = f"{'Q' if searches.frame.family.is_quasi else ''}{CRITERIA[searches.options.criterion]}"
    return f"design-based {name}" if searches.frame.is_design_based else name


def search(plan: Plan) -> str:
    return SEARCHES[plan.direction] + (" (competitive rule)" if plan.rule == "competitive" else "")


def model(searches: Searches) -> str:
    is_weighted = searches.study.weight and searches.study.rows.weights is not None
    return f"{'weighted ' if is_weighted else ''}{searches.frame.family.title}"


def rows(searches: Searches) -> str:
    used = searches.frame.rows
    return f"all {used:,} rows" if used == len(searches.study.rows) else f"the {used:,} rows without a gap"


def groups(searches: Searches) -> str:
    return f"groups of {searches.study.group or 'repeated rows'}"


def outcome(searches: Searches) -> str:
    """The target as the model has it."""
    study = searches.study
    return f"{study.target} per unit of {study.exposure}" if study.exposure else study.target


def separated(searches: Searches, separation: Separation) -> str:
    """What the separating features do, as the end of a sentence."""
    target, total = searches.study.target, searches.frame.rows
    count = separation.settled or separation.rows
    where = f"all {total:,} rows" if count == total else f"{count:,} of the {total:,} rows"
    if not separation.settled:
        return f"rule out a class of {target} on {where}"
    said = f"tell {target} without error on {where}"
    if more := separation.rows - separation.settled:
        said += f", and rule out a class on {more:,} more"
    return said


def value(number: float) -> str:
    """Format a criterion's value. Its differences matter, so it has two decimals however large it is."""
    return f"{number:,.2f}".replace("-", "−")


def model_text(searches: Searches) -> Text:
    """The paragraph that all four sections share."""
    said = (
        f"Selection compares models of one kind, {model(searches)}, on {rows(searches)}; "
        f"{criterion(searches)} weighs a model's fit against its size, and lower is better."
    )
    return Text(" ".join([said, *_preparation(searches)]))


def _preparation(searches: Searches) -> Iterator[str]:
    """What was done to these rows and features beyond the plain case, a sentence or two for each."""
    parts = searches.frame.design.parts
    if searches.keep:
        yield f"Forced into every model: {prose.listing(searches.names(searches.keep))}."
    if left_out := len(searches.study.rows) - searches.frame.rows:
        yield f"Before the search, {prose.count(left_out, 'row')} with a gap in any feature went out."
    if any(isinstance(part, Quantity) and part.curve for part in parts):
        yield f"A number enters as a natural cubic spline of up to {CURVE_KNOTS - 1} coefficients, and moves whole."
    if filled := [part.name for part in parts if isinstance(part, Quantity) and part.gaps]:
        yield f"Gaps in {prose.listing(filled, 4)} are filled with the median and marked by an indicator."
    pooled = [f"{part.pooled:,} of {part.name}" for part in parts if isinstance(part, Category) and part.pooled]
    if pooled:
        yield (
            f"A feature with over {searches.options.levels:,} levels keeps its commonest, if they have "
            f"{FEWEST_SHOWN} rows or more. The rest are pooled into one level, "
            f"which hides their differences: {prose.listing(pooled)}."
        )
    yield from _allowances(searches)


def _allowances(searches: Searches) -> Iterator[str]:
    """Yield the sentences that say how exposure, dispersion, weights and groups enter the criterion."""
    frame, study = searches.frame, searches.study
    if study.exposure:
        role = "as an offset" if isinstance(frame.family, QuasiPoisson) else "as each row's weight"
        yield f"The model is of {outcome(searches)}, with that exposure {role}."
    elif study.weight and study.rows.weights is not None and not frame.is_weighted:
        yield f"{study.target} times {study.weight} gives whole counts, so {study.weight} is read as their exposure."
    if frame.overdispersion:
        yield f"The counts vary {prose.number(frame.overdispersion, 2)} times as much as a Poisson model allows."
    elif type(frame.family) is TweedieFamily:
        yield f"Its variance grows as the mean to the power {frame.family.power:g}."
    if frame.family.is_quasi:
        yield "The criterion divides the deviance by the dispersion, which is estimated once for all models."
    causes = ["uneven weights"] if frame.is_weighted and frame.is_design_based else []
    if frame.groups is not None:
        causes.append(f"alike rows within the {frame.group_count:,} {groups(searches)}")
    if causes:
        yield (
            "Each coefficient's penalty is scaled by its design effect (after Lumley and Scott), "
            f"so that {prose.listing(causes)} do not let more noise in."
        )
