"""How often verdicts are right on simulated tables: `python benchmarks/verdicts.py [SEEDS [SCENARIO...]]`."""

import sys
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

import featreport

RIGHT = {
    "signal": {"useful"},
    "twin": {"shared"},
    "echo": {"shared", "no-evidence"},
    "leak": {"suspect"},
    "noise": {"no-evidence", "undetermined"},
}


def normal(rng, rows, **counts):
    """Independent columns. Each one's name starts with its role."""
    return pd.DataFrame({f"{role}{i}": rng.normal(size=rows) for role, count in counts.items() for i in range(count)})


def coin(rng, logits):
    return rng.random(len(logits)) < expit(logits)


def heavy_tails(rng):
    t = normal(rng, 1500, signal=3, noise=8)
    return t.assign(y=t.signal0 + 0.7 * t.signal1 + 0.5 * t.signal2 + rng.standard_t(3, 1500))


def uneven_spread(rng):
    """One column sets the size of the errors and not their mean."""
    t = normal(rng, 1500, signal=2, noise=8)
    return t.assign(y=t.signal0 + 0.6 * t.signal1 + np.exp(t.noise0 / 2) * rng.normal(size=1500))


def counts(rng):
    t = normal(rng, 2000, signal=2, noise=8)
    return t.assign(y=rng.poisson(np.exp(1 + 0.5 * t.signal0 + 0.3 * t.signal1)))


def three_classes(rng):
    t = normal(rng, 1200, signal=3, noise=8)
    logits = np.column_stack([t.signal0, t.signal1, np.abs(1.5 * t.signal2) - 1]) + rng.gumbel(size=(1200, 3))
    return t.assign(y=np.array(list("abc"))[logits.argmax(axis=1)])


def many_levels(rng):
    t, (town, shop) = normal(rng, 3000, signal=1, noise=4), rng.integers(80, size=(2, 3000))
    y = coin(rng, t.signal0 + rng.normal(size=80)[town])
    return t.assign(signal1=[f"t{i}" for i in town], noise9=[f"s{i}" for i in shop], y=y)


def wide(rng):
    t = normal(rng, 400, signal=3, noise=100)
    return t.assign(y=t.signal0 + t.signal1 + 0.8 * t.signal2 + rng.normal(size=400))


def small(rng):
    t = normal(rng, 120, signal=2, noise=8)
    return t.assign(y=t.signal0 + t.signal1 + rng.normal(size=120))


def large(rng):
    t = normal(rng, 12_000, signal=3, noise=10)
    return t.assign(y=coin(rng, t.signal0 * t.signal1 + 0.5 * t.signal2))


def related_signals(rng):
    """Every pair has a correlation of 0.4, and each adds something of its own."""
    t = normal(rng, 2000, signal=5).add(0.8 * rng.normal(size=2000), axis=0).join(normal(rng, 2000, noise=5))
    return t.assign(y=t.iloc[:, :5] @ [1, 0.8, 0.6, 0.4, 0.3] + 1.5 * rng.normal(size=2000))


def faint_echoes(rng):
    t = normal(rng, 3000, signal=2, noise=4)
    t = t.assign(echo0=t.signal0 + 1.3 * rng.normal(size=3000), echo1=t.signal1 + 0.9 * rng.normal(size=3000))
    return t.assign(y=coin(rng, 2 * np.sin(2 * t.signal0) + np.abs(2 * t.signal1) - 1.5))


def triplets(rng):
    t, cause = normal(rng, 1000, signal=1, noise=5), rng.normal(size=1000)
    twins = normal(rng, 1000, twin=3).mul(0.15).add(cause, axis=0)
    return t.join(twins).assign(y=coin(rng, 1.5 * cause + t.signal0))


def renamed_levels(rng):
    t, code = normal(rng, 1000, signal=1, noise=5), rng.integers(6, size=1000)
    y = t.signal0 + np.array([0, 2, 1, -1, 0.5, -2])[code] + rng.normal(size=1000)
    return t.assign(twin0=[f"c{i}" for i in code], twin1=[f"name{5 - i}" for i in code], y=y)


def logged_target(rng):
    t = normal(rng, 1000, signal=2, noise=5)
    y = t.signal0 + 0.7 * t.signal1 + rng.normal(size=1000)
    return t.assign(leak0=np.exp(y + 0.1 * rng.normal(size=1000)), y=y)


def weighted(rng):
    t = normal(rng, 2500, signal=2, noise=10)
    return t.assign(weight=rng.lognormal(size=2500), y=t.signal0 + 0.5 * t.signal1 + rng.normal(size=2500))


def unnamed_customers(rng):
    customer = rng.integers(300, size=1800)
    t = normal(rng, 1800, signal=2).join(normal(rng, 300, noise=5).round(2).iloc[customer].reset_index(drop=True))
    return t.assign(y=coin(rng, t.signal0 + 0.8 * t.signal1 + 1.5 * rng.normal(size=300)[customer]))


def no_signal(rng):
    return normal(rng, 600, noise=15).assign(y=rng.random(600) < 0.3)


SCENARIOS = [
    heavy_tails, uneven_spread, counts, three_classes, many_levels, wide, small, large, related_signals, faint_echoes,
    triplets, renamed_levels, logged_target, weighted, unnamed_customers, no_signal,
]  # fmt: skip

if __name__ == "__main__":
    right, seen = Counter(), Counter()
    for scenario in (each for each in SCENARIOS if each.__name__ in sys.argv[2:] or not sys.argv[2:]):
        for seed in range(int(sys.argv[1]) if sys.argv[1:] else 10):
            table = scenario(np.random.default_rng([seed, *scenario.__name__.encode()]))
            report = featreport.analyze(
                table, target="y", only="verdict", strict=True, weight="weight" if "weight" in table else None
            )
            verdicts = report.verdicts
            seen["tables without useful noise"] += 1
            right["tables without useful noise"] += not any(
                verdicts.feature[verdicts.verdict == "useful"].str.startswith("noise")
            )
            for feature, verdict, reason in verdicts.itertuples(index=False):
                role = feature.rstrip("0123456789")
                seen[role] += 1
                right[role] += verdict in RIGHT[role]
                if verdict not in RIGHT[role]:
                    print(f"{scenario.__name__} {seed}: {feature} is {verdict}. {reason}", flush=True)
    print(", ".join(f"{role} {right[role]} of {seen[role]}" for role in seen))
