import numpy as np
import pandas as pd
import pyreadstat
import pytest

WRITERS = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}
DAYS = pd.to_datetime(["2024-01-01", "1955-01-01", "2031-07-02 00:00", None], format="mixed")


@pytest.fixture
def through(read, tmp_path):
    def through(suffix, cells, **metadata):
        frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells), dtype=float)})
        WRITERS[suffix](frame, tmp_path / f"t.{suffix}", **{name: {"x": each} for name, each in metadata.items()})
        return read(tmp_path / f"t.{suffix}")

    return through


@pytest.mark.parametrize("unit", ["tc", "td", "tw", "tm", "tq", "th", "ty"])
def test_statas_units_are_read_as_pandas_reads_them(read, tmp_path, unit):
    pd.DataFrame({"x": DAYS, "y": range(4)}).to_stata(path := tmp_path / "t.dta", convert_dates={"x": unit})
    pd.testing.assert_series_equal(read(path).tidy.x, read(pd.read_stata(path)).tidy.x)


@pytest.mark.parametrize(
    ("suffix", "formats", "origin", "unit"),
    [
        ("dta", "%tdDD/NN/CCYY %-td %dD_m_Y %tdMonth_dd,_CCYY", "1960", "1D"),
        ("dta", "%tC %tcDDmonCCYY_HH:MM", "1960", "1ms"),
        ("xpt", "DATE9. MONYY7. YYQ6. WORDDATE18. JULIAN7. YYMMN6. EURDFDD10. NLDATE20. YEAR4.", "1960", "1D"),
        ("xpt", "DATETIME22.3 DTDATE9. E8601DZ20. E8601DN10. NLDATM30.", "1960", "1s"),
        ("sav", "ADATE10 MOYR8 QYR8 WKYR10 DATETIME20", "1582-10-14", "1s"),
    ],
)
def test_any_display_format_of_a_date(through, read, suffix, formats, origin, unit):
    counts = (DAYS.to_numpy("M8[s]") - np.datetime64(origin, "s")) / np.timedelta64(1, unit[1:])
    expected = read(pd.DataFrame({"x": DAYS, "y": range(4)})).tidy.x
    for shown in formats.split():
        table = through(suffix, counts, variable_format=shown)
        assert table.kinds["x"] == "date", shown
        pd.testing.assert_series_equal(table.tidy.x, expected)


@pytest.mark.parametrize(
    ("suffix", "shown", "stored", "value"),
    [
        *(("dta", "%tcHH:MM", 5_400_000, 1.5), ("xpt", "TIME8.", 5400, 1.5), ("sav", "TIME8", 108_000, 30)),
        *(("dta", "%9.0g", 7, 7), ("xpt", "DOLLAR8.2", 7, 7), ("sav", "MONTH3", 7, 7)),
    ],
)
def test_times_are_hours_and_other_formats_change_nothing(through, suffix, shown, stored, value):
    table = through(suffix, [float(stored), 0], variable_format=shown)
    assert (table.kinds["x"], table.tidy.x[0]) == ("number", value)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize(
    ("cells", "labels", "values"),
    [
        ([1, 2, 3], {1: "fixed", 2: "freelance"}, ["fixed", "freelance", "3"]),
        ([1, 2, -9], {1: "yes", 2: "no", -9: "refused"}, ["yes", "no", "refused"]),
        ([1, 2, 3], {1: "low", 3: "high"}, [1, 2, 3]),
        ([1, 2, 3, 4, 5, 9], {1: "never", 3: "at times", 5: "always", 9: "no answer"}, [1, 2, 3, 4, 5, None]),
        ([0, 1, 2, -1], {-1: "refused", 0: "none"}, [0, 1, 2, None]),
        ([0, 1, 2], {-9: "refused"}, [0, 1, 2]),
        ([-2, 0, 1, 2], {-2: "against", 2: "for"}, [-2, 0, 1, 2]),
        ([20, 30, 99], {99: "99 or older"}, [20, 30, 99]),
    ],
)
def test_value_labels(through, suffix, cells, labels, values):
    read = through(suffix, cells, variable_value_labels=labels).tidy.x
    assert [None if pd.isna(each) else each for each in read] == values
