import pandas as pd
import pytest

from featreport.reading import read_tables
from featreport.settings import Settings


@pytest.fixture
def read_both(tmp_path):
    """Read DATA and the test table. Text or bytes go through a CSV file."""

    def saved(table, name):
        if not isinstance(table, str | bytes):
            return table
        (tmp_path / name).write_bytes(table.encode() if isinstance(table, str) else table)
        return tmp_path / name

    def read_both(data, test=None, target="y", **settings):
        return read_tables(Settings(target=target, test=saved(test, "test.csv"), **settings), saved(data, "data.csv"))

    return read_both


@pytest.fixture
def read(read_both):
    return lambda data, **settings: read_both(data, **settings)[0]


@pytest.fixture(params=["file", "frame"])
def column(request, read):
    """Read these cells as the column x, from a tab-separated file and from a frame of text."""

    def column(cells, **settings):
        frame = pd.DataFrame({"y": [i % 7 for i in range(len(cells))], "x": cells})
        return read(frame.to_csv(index=False, sep="\t") if request.param == "file" else frame, **settings)

    return column
