"""An adapter for a model that has no predict method: a points table, kept as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featreport import Adapter, Linear, Signature, hookimpl


@dataclass(frozen=True)
class Rules:
    """Each rule is a column, a limit, and the points that a row gets where it lies above the limit."""

    base: float
    rules: Sequence[tuple[str, float, float]]

    def met(self, table: pd.DataFrame) -> np.ndarray:
        return np.column_stack([table[column] > limit for column, limit, _ in self.rules])

    def total(self, table: pd.DataFrame) -> np.ndarray:
        return self.base + self.met(table) @ np.array([points for *_, points in self.rules], dtype=float)


class RulesAdapter(Adapter):
    def recognises(self, model: Any) -> bool:
        return isinstance(model, Rules)

    def reads(self, start: bytes) -> bool:
        return start.startswith(b"{") and b'"rules"' in start

    def open(self, path: Path, trusted: bool, notes: list[str]) -> Rules:
        return Rules(**json.loads(path.read_text(encoding="utf-8")))

    def signature(self, model: Rules) -> Signature:
        return Signature(title="points table", names=list(dict.fromkeys(column for column, *_ in model.rules)))

    def predict(self, model: Rules, x: pd.DataFrame, method: str) -> np.ndarray:
        return model.total(x)

    def linear(self, model: Rules, x: pd.DataFrame, names: Sequence[str]) -> Linear:
        terms = ["base", *(f"{column} > {limit}" for column, limit, _ in model.rules)]
        values = np.array([[model.base, *(points for *_, points in model.rules)]], dtype=float)
        return Linear(terms, np.column_stack([np.ones(len(x)), model.met(x)]), values, intercept=0)


@hookimpl
def featreport_adapters() -> Iterator[Adapter]:
    yield RulesAdapter()
