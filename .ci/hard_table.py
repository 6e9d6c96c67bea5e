"""Write a table whose report is hard to show: it raises a question, and has long names that differ in the middle.

Usage: python .ci/hard_table.py TABLE.csv [NAME]

The target is y. NAME renames the column that raises the question.
"""

import sys

import numpy as np
import pandas as pd

LONG_NAME = "average_balance_of_the_current_account_in_{}_before_the_application_was_made"


def hard_table(leak: str = "floor area_m2 (owner's)") -> pd.DataFrame:
    """Ten features that matter, five pairs of twins, sixty of noise, and one that gives the target away."""
    rng = np.random.default_rng(0)
    names = [LONG_NAME.format(month) for month in ("june", "july")] + [f"signal{place}" for place in range(8)]
    table = pd.DataFrame(rng.normal(size=(600, 70)), columns=names + [f"noise{place}" for place in range(60)])
    y = table[names] @ np.linspace(1.5, 1, len(names)) + rng.normal(size=len(table))
    for place in range(5):
        table[f"twin{place}"] = table[f"noise{place}"] + rng.normal(0, 0.05, len(table))
    table[leak] = 3 * y + rng.normal(0, 0.01, len(table))
    return table.assign(y=y)


if __name__ == "__main__":
    hard_table(*sys.argv[2:]).to_csv(sys.argv[1], index=False)
