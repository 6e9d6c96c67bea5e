"""Tables of what the subsamples' choices have in common: whole models, and features that stand in for each other."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from featreport import Block, Cell, Column, Study, Table, Text, prose

from .engine.arrays import Flags

SHOWN_MODELS = 3
SHOWN_PAIRS = 8
# The level of the test, before Bonferroni's correction.
TEST_LEVEL = 0.05
# Stand-ins carry something that the model wants, so one or the other is nearly always there. By convention, that
# means in this share of the subsamples.
LEAST_JOINT_SHARE = 0.8


def commonest_models(chosen: Flags, names: Sequence[str], on_all_rows: tuple[int, ...]) -> Block:
    """Tabulate the commonest models that were chosen more than once, by how they differ from that of all rows.

    `chosen` is subsamples × features.
    """
    counts = Counter(tuple(np.flatnonzero(subsample).tolist()) for subsample in chosen)
    common = [(model, count) for model, count in counts.most_common(SHOWN_MODELS) if count > 1]
    if not common:
        return Text("No two subsamples chose the same set of features.", label="Commonest models.")

    def only_in(one: Sequence[int], other: Sequence[int]) -> str:
        return prose.listing(names[feature] for feature in one if feature not in other) or "nothing"

    rows: list[list[Cell]] = [
        [count / len(chosen), len(model), only_in(model, on_all_rows), only_in(on_all_rows, model)]
        for model, count in common
    ]
    columns = [Column("Subsamples", "percent", 0), Column("Features", "count"), Column("Adds"), Column("Leaves out")]
    note = (
        f"The subsamples chose {prose.count(len(counts), 'different model')}. "
        f"The one chosen on all rows came up in {counts[on_all_rows]:,} of {len(chosen):,}."
    )
    return Table("The commonest models, against the one chosen on all rows", columns, rows, note=note)


def stand_ins(chosen: Flags, names: Sequence[str], study: Study) -> Block:
    """Tabulate the strongly associated pairs of features of which the subsamples choose one or the other.

    A pair must be chosen together less often than chance allows, by a one-sided Fisher's exact test. `chosen` is
    subsamples × features.
    """
    from scipy.stats import hypergeom

    total, counts = len(chosen), chosen.sum(axis=0)
    varies = (counts > 0) & (counts < total)
    # The pairs that are chosen often enough to cover that share of the subsamples between them.
    could_cover = counts[:, None] + counts >= LEAST_JOINT_SHARE * total
    first, second = np.nonzero(np.triu(np.outer(varies, varies) & could_cover, k=1))
    both = np.sum(chosen[:, first] & chosen[:, second], axis=0)
    pattern_counts = np.column_stack([counts[first] - both, counts[second] - both, both])
    # Multiplying by the number of pairs is Bonferroni's correction.
    p_values = hypergeom.cdf(both, total, counts[first], counts[second]) * len(both)
    rows: list[list[Cell]] = []
    for place in np.argsort(p_values, kind="stable")[: np.sum(p_values < TEST_LEVEL)]:
        pair = names[first[place]], names[second[place]]
        # Unrelated features alternate too, when each belongs to one of two rival sets.
        if pattern_counts[place].sum() >= LEAST_JOINT_SHARE * total and study.associations.groups(pair):
            rows.append([*pair, study.associations.between(*pair), *(pattern_counts[place] / total).tolist()])
    limit = "A feature that always loses to its twin does not show here."
    if not rows:
        said = "No two strongly associated features take turns more often than chance allows."
        return Text(f"{said} {limit}", label="Stand-ins.")
    columns = [Column("First", "name"), Column("Second", "name"), Column("Association", "number", 2)]
    columns += [Column(title, "percent", 0) for title in ("First only", "Second only", "Both")]
    note = (
        "Each pair is strongly associated (1 is the most) and takes turns more often than chance allows, "
        f"so each one's frequency understates the pair. {limit}"
    )
    return Table("Features that stand in for each other", columns, rows, note=note, top=SHOWN_PAIRS)
