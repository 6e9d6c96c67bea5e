"""How often backward elimination by AIC keeps pure noise, with the report's criterion and with the plain one.

Usage: python benchmarks/noise_kept.py [TABLES]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from featreport.plugins.selection.engine.design import MOST_LEVELS, Design
from featreport.plugins.selection.engine.design_effects import calibrate
from featreport.plugins.selection.engine.frame import ModelFrame
from featreport.plugins.selection.engine.problem import Problem
from featreport.plugins.selection.engine.search import Plan, Search
from featreport.plugins.selection.options import FAMILIES

ROWS = 2000
NUMBERS = 10


def frame_of(kind: str, rng: np.random.Generator) -> ModelFrame:
    """One real feature, then numbers and a category of five levels that are noise. Noise is constant within groups."""
    count = int(kind.split()[0]) if "groups" in kind else ROWS
    groups = np.arange(ROWS) % count
    table = pd.DataFrame(rng.normal(size=(count, NUMBERS))[groups]).add_prefix("noise")
    table["levels"] = pd.Categorical(rng.integers(5, size=count).astype(str)[groups])
    table.insert(0, "real", real := rng.normal(size=ROWS))
    design = Design.of(table, {name: [name] for name in table}, MOST_LEVELS, curves=False)
    if "groups" in kind:
        signal = real + rng.normal(size=count)[groups] + rng.logistic(size=ROWS)
        family, y = ("binomial", (signal > 0) * 1.0) if "classes" in kind else ("gaussian", signal)
        return ModelFrame.of(design, FAMILIES[family](), y, groups=groups)
    years = rng.uniform(0.1, 2, ROWS)
    mean = years * np.exp(0.5 * real) * (0.1 if "sparse" in kind else 2)
    counts = rng.poisson(mean * (rng.gamma(1, size=ROWS) if "negative binomial" in kind else 1))
    family, y = ("tweedie", rng.gamma(counts)) if "Tweedie" in kind else ("poisson", counts)
    return ModelFrame.of(design, FAMILIES[family](), y / years, years, exposure=years)


def main(tables: int) -> None:
    kinds = ["Poisson", "sparse Poisson", "negative binomial", "sparse negative binomial", "Tweedie", "sparse Tweedie"]
    kinds += ["200 groups", "200 groups, two classes", "25 groups"]
    print(f"{'':26} numbers  levels  plain  quasi")
    for kind in kinds:
        rng, found = np.random.default_rng(0), []
        for _ in range(tables):
            frame = frame_of(kind, rng)
            calibrated, problem = calibrate(frame)
            fair, plain = (
                np.isin(range(1, NUMBERS + 2), Search(each, Plan("backward")).run().model.chosen)
                for each in (problem, Problem.of(replace(frame, groups=None)))
            )
            found.append([fair[:-1].mean(), fair[-1], plain[:-1].mean(), calibrated.family.is_quasi])
        print(f"{kind:26}", *(f"{share:7.1%}" for share in np.mean(found, axis=0)), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
