"""One adapter for each model library."""

from collections.abc import Iterator

from featreport import Adapter, hookimpl

from .any_model import AnyModel
from .catboost import CatBoost
from .lightgbm import LightGBM
from .scikit_learn import ScikitLearn
from .statsmodels import Statsmodels
from .xgboost import XGBoost


@hookimpl
def featreport_adapters() -> Iterator[Adapter]:
    yield from (XGBoost(), LightGBM(), CatBoost(), Statsmodels(), ScikitLearn(), AnyModel())
