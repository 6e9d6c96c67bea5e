"""For plugin authors: a small Study, and one check of a plugin's contract."""

import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, Literal, get_args

import matplotlib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from .analysis import describe_failure, run_section
from .building import build_study
from .errors import InputError, unknown
from .options import check_options, resolve_features
from .provenance import provenance_of
from .record.record import Record
from .record.results import Ranking, Selection
from .record.section import Section
from .registry import Entry, manager_of, offered_by
from .render import Renderer, check_pdf_support
from .settings import Settings
from .storage.differences import differences
from .storage.parsing import parse_record
from .study import Study

__all__ = ["check_plugin", "small_study", "small_table"]

Task = Literal["regression", "binary", "multiclass"]
ROWS = 240
RARE_LEVEL = "Lonely Isle"


def small_table(task: Task = "regression") -> pd.DataFrame:
    """A table whose target `y` follows `strong`, `weak` and `region`, and not `noise` or the date `opened`.

    `weak`, `region` and `opened` have gaps.
    """
    if task not in get_args(Task):
        raise unknown("task", str(task), get_args(Task))
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["noise", "weak", "strong"])
    table["region"] = rng.choice(["north", "south", "east"], ROWS)
    table["opened"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, ROWS), unit="D")
    y = 2 * table["strong"] + 0.8 * table["weak"] + 1.5 * (table["region"] == "east") + rng.normal(0, 1.5, ROWS)
    for column in ("weak", "region", "opened"):
        table[column] = table[column].mask(rng.random(ROWS) < 0.08)
    labels = ["no", "yes"] if task == "binary" else ["low", "middle", "high"]
    return table.assign(y=y if task == "regression" else pd.qcut(y, len(labels), labels=labels).astype(str))


def small_study(task: Task = "regression", **settings: Any) -> Study:
    """A Study of `small_table(task)`, to call a method with. The keywords are those of `analyze`."""
    return build_study(small_table(task), Settings.of({"target": "y", "jobs": 1, **settings}))[0]


def check_plugin(plugin: object, *, options: Mapping[str, Any] | None = None) -> None:
    """Raise AssertionError unless each section of the module keeps the contract.

    On each task, and with a user's model, it must return a valid Section or raise NotApplicable, name only known
    features, repeat itself, leave its input alone, print no rare level, and render in every format. `options` is as for
    `analyze`.
    """
    try:
        entries = (offer := offered_by(manager_of(plugin), "plugin", "")).entries
    except Exception as error:
        raise AssertionError(f"The plugin does not load: {describe_failure(error)}") from error
    names = [entry.method.name for entry in entries]
    is_sound = bool(names or offer.adapters or offer.formats) and len(set(names)) == len(names)
    _require(is_sound, "The plugin must yield sections, each of its own name.")
    checked = check_options([entry.method for entry in entries], options or {})
    sections, cases, with_a_rare_level = [], _cases(), _rare_level_studies()
    for entry in entries:
        made = [_check_case(entry, case, checked, *studies) for case, studies in cases.items()]
        has_run = any(each.status == "ok" for each in made)
        _require(has_run or bool(entry.method.applies), f"{entry.method.name} applies to none of the small tables.")
        _check_privacy(entry, checked, with_a_rare_level)
        sections += made
    _check_rendering([replace(section, name=f"{section.name}-{place}") for place, section in enumerate(sections)])


def _cases() -> dict[str, tuple[Study, Study]]:
    """Each case as two like studies, for one worker and for two."""
    table = small_table("binary")
    model = LogisticRegression().fit(table[["noise", "strong"]], table["y"])
    cases: dict[str, tuple[Task, dict[str, Any]]] = {f"a {task} target": (task, {}) for task in get_args(Task)}
    dictionary = pd.DataFrame({"feature": ["strong"], "label": ["Strong signal"], "direction": ["up"]})
    described = {"model": model, "held_out": True, "segments": ["region"], "dictionary": dictionary}
    cases["a user's model"] = "binary", described
    return {
        case: (small_study(task, **given), small_study(task, jobs=2, **given)) for case, (task, given) in cases.items()
    }


def _check_case(entry: Entry, case: str, options: dict[str, Any], study: Study, twin: Study) -> Section:
    who = f"With {case}, {entry.method.name}"
    before = _state(study)
    section = _run(who, entry, study, options)
    for what, value in _state(study).items():
        _require(value == before[what], f"{who} changes {what}.")
    known = {*study.features, *small_table()}
    strangers = sorted({name for finding in section.findings for name in finding.features} - known)
    _require(not strangers, f"{who} has a finding about {strangers}, which the table does not have.")
    again = _run(who, entry, twin, options)
    found = next(differences(asdict(again), asdict(section)), None)
    _require(found is None, f"{who} is not repeatable: a second run's {found}. Take random numbers from study.rng().")
    return section


def _rare_level_studies() -> list[Study]:
    """Two rows get a level of their own and stand out, so that a section which lists or ranks levels would show it."""
    table = small_table().fillna({"region": "north"})
    table.loc[:1, ["region", "y"]] = RARE_LEVEL, table["y"].max() + 5
    encode = make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough")
    model = make_pipeline(encode, LinearRegression()).fit(table[["region", "strong"]], table["y"])
    both: list[dict[str, Any]] = [{}, {"model": model, "held_out": True, "segments": ["region"]}]
    return [build_study(table, Settings.of({"target": "y", "jobs": 1, **settings}))[0] for settings in both]


def _check_privacy(entry: Entry, options: dict[str, Any], studies: list[Study]) -> None:
    for study in studies:
        who = f"With a level of two rows, {entry.method.name}"
        printed = json.dumps(asdict(_run(who, entry, study, options)), default=str)
        for name in (RARE_LEVEL, *filter(study.is_masked, study.rows.levels("region"))):
            _require(name not in printed, f"{who} prints that rare level, as {name!r}. Take levels from study.bins().")


def _run(who: str, entry: Entry, study: Study, options: dict[str, Any]) -> Section:
    resolve_features([entry.method], options, study.features)
    # What a summary has to sum up.
    ranking = Ranking("length", {name: len(name) for name in study.features}, measure="Letters in the name")
    selection = Selection("aic", 100, study.features[:2])
    earlier = Section(name="example", title="Example", kind="importance", rankings=[ranking], selection=selection)
    try:
        section = run_section(entry, study, {earlier.name: earlier}, options[entry.method.name], strict=True)
    except (Exception, SystemExit) as error:
        raise AssertionError(f"{who} fails: {describe_failure(error)}") from error
    _require(section.status != "failed", f"{who} says that it failed: {section.reason}")
    return section


def _state(study: Study) -> dict[str, Any]:
    return {
        "the study's table": study.rows.table.to_csv(),
        "the study's target": study.rows.y.tobytes(),
        "Matplotlib's settings": repr({**matplotlib.rcParams.copy(), "backend": None}),
    }


def _check_rendering(sections: list[Section]) -> None:
    settings = Settings(target="y")
    study, inputs = build_study(small_table(), settings)
    record = Record(1, "Plugin check", {}, study.subject, sections, provenance_of(settings, inputs, []))
    renderer = Renderer(record)
    steps: dict[str, Callable[[], object]] = {
        "stored and read back": lambda: parse_record(json.dumps(record.to_dict(), allow_nan=False).encode()),
        "rendered as HTML": renderer.html,
        "rendered as Markdown": lambda: renderer.markdown("figures"),
    }
    try:
        check_pdf_support()
        steps["rendered as a PDF"] = renderer.pdf
    except InputError as error:
        warnings.warn(f"The PDF was not checked. {error}", stacklevel=3)
    for what, step in steps.items():
        try:
            step()
        except Exception as error:
            raise AssertionError(f"The plugin's sections cannot be {what}: {describe_failure(error)}") from error


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)
