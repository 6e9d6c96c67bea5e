"""Any object that predicts, and the pickle that holds it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib

from featreport import InputError, Objective, Signature

from .cloning import Cloning
from .saved_versions import checked_version

SURVIVAL_METHODS = ("predict_survival_function", "predict_partial_hazard", "predict_cumulative_hazard_function")
# A pickle of protocol 2 or later, an older one, and joblib's zlib, gzip, bz2, xz, lzma and lz4.
PICKLE_STARTS = (
    *(b"\x80", b"ccopy_reg"),
    *(b"x\x01", b"x^", b"x\x9c", b"x\xda", b"\x1f\x8b", b"BZ", b"\xfd7zXZ", b"]\x00", b"\x04\x22M\x18"),
)


class AnyModel(Cloning):
    """The last resort, for a model and for a file."""

    priority = -30

    def recognises(self, model: Any) -> bool:
        return not isinstance(model, type) and (
            hasattr(model, "predict") or hasattr(model, "predict_proba") or is_survival(model)
        )

    def reads(self, start: bytes) -> bool:
        return start.startswith(PICKLE_STARTS)

    def open(self, path: Path, trusted: bool, notes: list[str]) -> Any:
        if not trusted:
            raise InputError(
                f"{path.name} seems to be a pickle or a joblib file, and opening it can run any code. "
                "Pass --trust-pickle if you trust where it came from."
            )
        with checked_version(path, notes):
            return joblib.load(path)

    def objective(self, model: Any) -> Objective:
        if is_survival(model):
            raise self.out_of_scope("survival", type(model).__name__)
        return Objective()

    def signature(self, model: Any) -> Signature:
        signature = super().signature(model)
        return replace(signature, width=int(model.input_shape[-1])) if _is_keras(model) else signature

    def predict(self, model: Any, x: Any, method: str) -> Any:
        quiet = {"verbose": 0} if _is_keras(model) else {}
        return getattr(model, method)(x, **quiet)


def is_survival(model: Any) -> bool:
    """Whether a model predicts hazards, as those of lifelines and scikit-survival do."""
    return type(model).__module__.startswith("sksurv") or any(hasattr(model, name) for name in SURVIVAL_METHODS)


def _is_keras(model: Any) -> bool:
    return isinstance(getattr(model, "input_shape", None), tuple)
