"""The words for the model, the rows and the criterion, which all four sections share."""

from featreport import FEWEST_SHOWN, prose

from .engine.design import Category, Quantity
from .engine.search import Plan
from .searches import Searches

CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}
MODELS = {
    "gaussian": "least-squares regression",
    "binomial": "logistic regression",
    "multinomial": "multinomial logistic regression",
    "poisson": "Poisson regression",
}
SEARCHES = {"backward": "backward elimination", "forward": "forward selection", "stepwise": "stepwise selection"}


def criterion(searches: Searches) -> str:
    name = CRITERIA[searches.options.criterion]
    return name if searches.data.weights is None else f"design-based {name}"


def search(plan: Plan) -> str:
    return SEARCHES[plan.direction] + (" (competitive rule)" if plan.rule == "competitive" else "")


def model(searches: Searches) -> str:
    return ("" if searches.data.weights is None else "weighted ") + MODELS[searches.data.family]


def rows(searches: Searches) -> str:
    used = len(searches.data.y)
    return f"all {used:,} rows" if used == len(searches.study.rows) else f"the {used:,} rows without a gap"


def value(number: float) -> str:
    """A criterion. Its differences matter, so it has fixed decimals however large it is."""
    return f"{number:,.2f}".replace("-", "−")


def preparation(searches: Searches) -> list[str]:
    """What was done to these rows and features beyond the plain case, a sentence or two for each."""
    said, parts = [], searches.data.design.parts
    if kept := searches.plan("forward").keep:
        said.append(f"Forced into every model: {prose.listing(searches.features[feature] for feature in kept)}.")
    if left_out := len(searches.study.rows) - len(searches.data.y):
        said.append(f"Before the search, {prose.count(left_out, 'row')} with a gap in any feature went out.")
    if filled := [part.name for part in parts if isinstance(part, Quantity) and part.gaps]:
        said.append(f"Gaps in {prose.listing(filled, 4)} are filled with the median and marked by an indicator.")
    if pooled := [f"{part.pooled:,} of {part.name}" for part in parts if isinstance(part, Category) and part.pooled]:
        said.append(
            f"A feature with over {searches.options.levels:,} levels keeps its commonest, if they have "
            f"{FEWEST_SHOWN} rows or more. The rest are pooled into one level, "
            f"which hides their differences: {prose.listing(pooled)}."
        )
    if searches.data.weights is not None:
        said.append(
            "The weights are read as sampling weights: each coefficient's penalty is scaled by its design effect "
            "(after Lumley and Scott), so that uneven weights do not let more noise in."
        )
    return said
