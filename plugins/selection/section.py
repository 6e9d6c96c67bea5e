"""The section that each of the three searches writes."""

from collections.abc import Iterator

from featreport import (
    FEWEST_SHOWN,
    Bars,
    Block,
    Cell,
    Column,
    Measure,
    Ranking,
    Section,
    Selection,
    Step,
    Table,
    Text,
    prose,
)

from . import coefficients, curves, findings, wording
from .engine.final import FinalModel
from .engine.model import TIE
from .engine.search import Plan, SearchPath
from .searches import Searches

SHOWN_STEPS = 16
SHOWN_COSTS = 15
LISTED = 12


def search_section(searches: Searches, plan: Plan, how: str, caution: str) -> Section:
    """`how` says how the search moves by its `{criterion}`, and `caution` when it misleads.

    Whatever searches that agree have in common is in blocks of its own, which a page prints only once.
    """
    path = searches.path(plan)
    final, names, criterion = searches.final(path.chosen), searches.features, wording.criterion(searches)
    kept, estimates = [names[feature] for feature in path.chosen], coefficients.estimates(searches, final)
    blocks: list[Block] = [
        Text(f"{how.format(criterion=criterion)} {_ending(searches, plan, path)} {caution}"),
        wording.model_text(searches),
        *([_steps(searches, path)] if path.moves else []),
        *([Text(f"{prose.listing(kept, len(kept))}.", label="Kept.")] if len(kept) > LISTED else []),
        *([_costs(searches, final)] if final.drop_costs else []),
        coefficients.coefficient_table(searches, final, estimates),
        *curves.shapes(searches, final),
        Text(" ".join(_cautions(searches, final)), label="When it misleads.", style="note"),
    ]
    steps = [Step(move.action, names[move.feature], move.value) for move in path.moves]
    return Section(
        summary=_summary(searches, plan, path),
        selection=Selection(plan.criterion, path.value, kept, steps),
        measures=[Measure(plan.criterion, path.value), *coefficients.measures(searches, estimates)],
        findings=findings.separation(searches, final) + findings.few_rows(searches),
        blocks=blocks,
    )


def _summary(searches: Searches, plan: Plan, path: SearchPath) -> str:
    names, criterion = searches.features, wording.criterion(searches)
    chosen = [names[feature] for feature in path.chosen]
    left_out = [name for name in names if name not in chosen]
    if not chosen or not left_out:
        result = "every feature" if chosen else "no feature"
    else:
        result = f"{len(chosen):,} of {len(names):,} features"
        if len(chosen) <= LISTED:
            result += f": {prose.listing(map(searches.study.label, chosen), LISTED)}"
        elif len(left_out) <= LISTED:
            result += f": all but {prose.listing(map(searches.study.label, left_out), LISTED)}"
    start, end = wording.value(path.start_value), wording.value(path.value)
    change = f"is {end}" if start == end else f"falls from {start} to {end} in {prose.count(len(path.moves), 'step')}"
    said = f"{prose.capital(wording.search(plan))} keeps {result}. {prose.capital(criterion)} {change}."
    if plan.direction == "stepwise" and all(move.action == "add" for move in path.moves):
        said += " It drops nothing, so its steps and its model are those of forward selection."
    return said


def _costs(searches: Searches, final: FinalModel) -> Bars:
    costs = {searches.features[feature]: cost for feature, cost in final.drop_costs.items()}
    measure = f"Rise in {wording.criterion(searches)}"
    ranking = Ranking("drop-cost", costs, measure, wording.model(searches), wording.rows(searches))
    note = "Each cost comes from refitting without that feature. A cost under about 2 is a close call."
    return Bars(ranking, top=SHOWN_COSTS, caption="Cost of dropping each chosen feature", note=note)


def _steps(searches: Searches, path: SearchPath) -> Table:
    rows: list[list[Cell]] = [[0, "start", "", path.start_coefficients, path.start_value, ""]]
    value, size = path.start_value, path.start_coefficients
    for number, move in enumerate(path.moves, 1):
        action = move.action if move.coefficients != size else "drop (adds nothing new)"
        change = round(move.value - value, 6)
        rows.append([number, action, searches.features[move.feature], move.coefficients, move.value, change])
        value, size = move.value, move.coefficients
    columns = [Column("Step", "count"), Column("Move"), Column("Feature", "name"), Column("Coefficients", "count")]
    columns += [Column(prose.capital(wording.criterion(searches)), "number", 2), Column("Change", "number", 2)]
    return Table("The steps, with the model after each", columns, rows, top=SHOWN_STEPS)


def _ending(searches: Searches, plan: Plan, path: SearchPath) -> str:
    criterion, names, said = wording.criterion(searches), searches.features, []
    if refused := path.refused:
        move, rise = f"to {refused.action} {names[refused.feature]}", refused.value - path.value
        effect = f"raise {criterion} by {prose.number(rise)}" if rise > TIE else f"leave {criterion} as it is"
        said.append(f"The best move left, {move}, would {effect}.")
    elif not path.capped and not path.separated:
        said.append(f"No feature is left that it could {'drop' if plan.direction == 'backward' else 'usefully add'}.")
    if path.separated:
        said.append(
            "No more was added, because the model leaves too few rows in doubt to compare larger ones on: the "
            "separation is complete, or nearly so. Its last steps may well fit noise."
        )
    if path.capped:
        said.append(
            f"There are too few rows to fit all features, so no model may have over {len(searches.frame.y) // 2:,} "
            "coefficients, half the number of rows. That limit barred further features."
        )
    if path.failed:
        failed = prose.listing(names[feature] for feature in path.failed)
        said.append(f"At some step a move of {failed} was passed over, because its fit did not converge.")
    return " ".join(said)


def _cautions(searches: Searches, final: FinalModel) -> Iterator[str]:
    unseen = "interactions" if searches.options.curves else "curves (unless selection.curves is set) or interactions"
    yield (
        f"The model has no {unseen}, so a feature that acts through one may be left out. "
        "Being kept is weak evidence, because some pure noise is kept too."
    )
    if fragile := [searches.features[feature] for feature in final.fragile if feature not in searches.keep]:
        yield (
            f"A few rows may account for the place of {prose.listing(fragile, 4)}: the gain in "
            f"{wording.criterion(searches)} is lost without the levels and gaps that have under {FEWEST_SHOWN} rows."
        )
    if final.fits_exactly:
        yield (
            "The final model fits the target exactly, so the size of the criterion means nothing. "
            "Check whether the target was computed from these features."
        )
    if searches.units is not None and searches.frame.groups is None and (repeats := searches.study.repeats):
        yield (
            f"The criterion treats rows as independent, though sets of them share {prose.listing(repeats.columns, 4)}. "
            "So it may keep such features too readily; if a column names those sets, give it as --group."
        )
    if searches.study.time or searches.study.ordering:
        yield "The criterion does not allow for the rows' order in time, so it keeps unrelated trends too readily."
    if final.is_overdispersed:
        yield (
            f"The counts vary {prose.number(final.dispersion, 2)} times as much as a Poisson model allows, "
            "so the criterion keeps noise too readily. Give --set selection.family=quasipoisson to allow for that."
        )
