"""What an analyst would run without featreport. As a script: `baselines.py TABLE.csv OUT.html`, for a target y."""

import base64
import io
import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFECV
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor


def select_by_refitting(table: pd.DataFrame, direction: str) -> set[str]:
    """AIC selection with one statsmodels fit for each candidate."""
    names, y = [name for name in table if name != "y"], table["y"].to_numpy()
    x = {name: table[name].to_numpy() for name in names}

    def aic(features: set[str]) -> float:
        design = np.column_stack([np.ones(len(y)), *(x[name] for name in names if name in features)])
        return float((sm.Logit(y, design).fit(disp=0) if y.dtype == bool else sm.OLS(y, design).fit()).aic)

    chosen = set(names) if direction == "backward" else set()
    current = aic(chosen)

    def improve(adding: bool) -> bool:
        nonlocal chosen, current
        value, name = min(
            ((aic(chosen ^ {name}), name) for name in names if (name in chosen) != adding), default=(np.inf, "")
        )
        if better := value < current:
            chosen, current = chosen ^ {name}, value
        return better

    while improve(adding=direction != "backward"):
        while direction == "stepwise" and improve(adding=False):
            pass
    return chosen


def audit_by_hand(model: object, train: pd.DataFrame, test: pd.DataFrame) -> None:
    """Shuffles, SHAP values, recursive elimination and partial dependence for a fitted LightGBM model."""
    x = test.drop(columns="y")
    permutation_importance(model, x, test["y"], n_repeats=10)
    model.predict(x, pred_contrib=True)
    RFECV(model, step=5, cv=3).fit(train.drop(columns="y"), train["y"])
    for name in x.columns[:6]:
        partial_dependence(model, x, name, grid_resolution=20)


def scripted_report(table: pd.DataFrame) -> str:
    """Three selections, three kinds of tree importance and permutation importance, with a bar chart for each score."""
    page = [f"<p>{sorted(select_by_refitting(table, way))}</p>" for way in ("backward", "forward", "stepwise")]
    cut = len(table) * 3 // 4
    x, y = table.drop(columns="y"), table["y"]
    tree, forest, boosted = (
        kind().fit(x[:cut], y[:cut]) for kind in (DecisionTreeRegressor, RandomForestRegressor, XGBRegressor)
    )
    scores = [pd.Series(model.feature_importances_, x.columns) for model in (tree, forest)]
    scores += [
        pd.Series(boosted.get_booster().get_score(importance_type=kind))
        for kind in ("weight", "gain", "cover", "total_gain", "total_cover")
    ]
    scores.append(pd.Series(permutation_importance(forest, x[cut:], y[cut:], n_repeats=10).importances_mean, x.columns))
    for values in (each.sort_values() for each in scores):
        figure, png = Figure(figsize=(8, 9)), io.BytesIO()
        figure.add_subplot().barh(values.index, values)
        figure.savefig(png)
        page.append(f'<img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">')
    return "".join(page)


if __name__ == "__main__":
    from pathlib import Path

    Path(sys.argv[2]).write_text(scripted_report(pd.read_csv(sys.argv[1])), encoding="utf-8")
