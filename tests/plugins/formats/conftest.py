from dataclasses import replace
from pathlib import Path

import pytest

import featreport
from featreport import Column, Interval, Report, Section, Table
from featreport.testing import small_table

NAMES = {"strong": "=1+1", "weak": "<r>a & b</r>", "noise": "bell\x07"}


@pytest.fixture(scope="session")
def stored():
    """A report of an earlier release, with ten kinds of block."""
    return featreport.load(Path(__file__).parents[2] / "stored" / "format-1.json")


@pytest.fixture(scope="session")
def awkward():
    """A report with names that are formulas, markup and controls, and a table that the page cuts short."""
    only = ["verdict", "backward", "permutation"]
    record = featreport.analyze(small_table().rename(columns=NAMES), target="y", only=only, title="\x00 & <").record
    columns = [Column("Step", "count"), Column("Share", "percent"), Column("Slope", "number")]
    rows = [(f"{1000 * step:,}", step / 40, Interval(10.0**-step, -1, 2)) for step in range(30)]
    long = Section(name="long", title="Long", blocks=[Table("Steps", columns, rows, top=3), Table("Bare", [], [])])
    return Report(replace(record, sections=[*record.sections, long]))
