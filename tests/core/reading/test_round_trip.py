"""Random tables, written in random spellings, read back as the same table."""

import csv
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

from featreport.errors import InputError
from featreport.reading.values import TEXT

WORDS = ["north", "Zürich", "new york", "None", "NA", "a, b", "x; y", 'the "best"', "O'Neil", "Aa", "AA"]
GAPS = ["", "", "NA", "n/a", "#N/A", "-", "NULL"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]


def numbers(rng, rows, comma):
    digits = rng.choice([0, 1, 2, 4])
    values = [round(rng.uniform(-0.2, 1) * 10 ** rng.choice([2, 3, 5, 7]), digits) for _ in range(rows)]
    values[0] = 1_234_567.0  # shows which mark groups the thousands
    grouping, affix = rng.choice(["", "", ",", "\xa0"]), rng.choice(["{}", "{}", "${}", "{} €", "{}%"])
    texts = [f"{value:,.{digits}f}".replace(",", grouping) for value in values]
    return values, [affix.format(text.translate(str.maketrans(".,", ",.")) if comma else text) for text in texts]


def dates(rng, rows, comma):
    days = [19_753, *(rng.randrange(-4000, 22_000) for _ in range(rows - 1))]  # the 31st shows the order
    return days, list(pd.to_datetime(days, unit="D").strftime(rng.choice(DATES)))


def words(rng, rows, comma):
    values = rng.choices(["south", *rng.sample(WORDS, 3)], k=rows)
    values[:3] = ["south"] * 3
    return values, ["south", "south", rng.choice(["SOUTH", "South", "south"]), *values[3:]]


def codes(rng, rows, comma):
    values = ["007", *(f"{rng.randrange(300):03}" for _ in range(rows - 1))]
    return values, list(values)


def truths(rng, rows, comma):
    values = rng.choices(["True", "False"], k=rows)
    return values, list(map(rng.choice([str.upper, str.lower, str]), values))


def random_table(rng, comma):
    """The true table, and its rows of text with the header first."""
    rows = rng.randrange(12, 60)
    makers = [numbers, *rng.choices([numbers, numbers, dates, words, codes, truths], k=rng.randrange(1, 6))]
    truth, texts = {}, {}
    for at, make in rng.sample(list(enumerate(makers)), len(makers)):
        name = rng.choice(["x{}", "net income {}", "année_{}", "fee, paid ({})"]).format(at) if at else "y"
        values, cells = make(rng, rows, comma)
        for row in rng.sample(range(3, rows), rng.choice([0, 3]) if at else 0):
            values[row], cells[row] = None, "" if make is words else rng.choice(GAPS)
        padding = rng.choice(["{}", "{}", " {} "])
        truth[name] = pd.Series(values, dtype=float if make in (numbers, dates) else TEXT)
        texts[padding.format(name)] = [padding.format(cell) for cell in cells]
    return pd.DataFrame(truth), [list(texts), *map(list, zip(*texts.values(), strict=True))]


def decorate(rng, rows):
    if rng.random() < 0.3:
        rows = [[str(at - 1) if at else "", *row] for at, row in enumerate(rows)]
    if rng.random() < 0.3:
        rows.insert(rng.randrange(1, len(rows)), rng.choice([[], [""] * len(rows[0])]))
    if rng.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    return rng.choice([[], [], [["Loans of 2024"], []]]) + rows + rng.choice([[], [], [[], ["Source: our books"]]])


def assert_same(table, truth):
    tidy = table.tidy.drop(columns=list(table.saved_index))
    tidy = tidy.astype({name: TEXT for name in tidy if table.kinds[name] == "category"})
    pd.testing.assert_frame_equal(tidy, truth, check_exact=True)


@pytest.mark.parametrize("seed", range(100))
def test_a_text_file(read, seed):
    rng = random.Random(seed)
    truth, rows = random_table(rng, comma=rng.random() < 0.4)
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    ).writerows(decorate(rng, rows))
    assert_same(read(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))), truth)


@pytest.mark.parametrize("seed", range(30))
def test_a_workbook(read, tmp_path, seed):
    rng = random.Random(seed)
    truth, rows = random_table(rng, comma=rng.random() < 0.4)
    at = truth.columns.get_loc("y")
    if not rows[1][at].strip().endswith("%"):
        for row in rng.sample(range(1, len(truth)), 5):
            rows[row + 1][at] = truth.y[row]
    book = openpyxl.Workbook()
    for row in decorate(rng, rows):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_same(read(tmp_path / "t.xlsx"), truth)


@pytest.mark.parametrize("seed", range(30))
def test_a_few_rows_as_the_test_table(read_both, seed):
    rng = random.Random(seed)
    truth, (header, *rows) = random_table(rng, comma=rng.random() < 0.4)
    frame = pd.DataFrame(rows, columns=header)
    chosen = rng.sample(range(len(rows)), 2)
    few = frame.iloc[chosen, ::-1].rename(columns=str.upper)
    _, test = read_both(frame.to_csv(index=False, sep="\t"), few.to_csv(index=False, sep="\t"), separator="tab")
    assert_same(test, truth.iloc[chosen].reset_index(drop=True))


@pytest.mark.parametrize("seed", range(50))
def test_a_damaged_file_is_read_or_refused(read, seed):
    rng = random.Random(seed)
    _, rows = random_table(rng, comma=False)
    text = list(
        "\n".join(",".join(f'"{cell}"' if "," in cell else cell for cell in row) for row in decorate(rng, rows))
    )
    for _ in range(rng.randrange(1, 6)):
        text[rng.randrange(len(text))] = rng.choice(["", *',;"\n\0\\-e.9(%'])
    try:
        table = read("".join(text))
    except InputError:
        return
    assert len(table.own) == len(table.tidy)
    assert not np.isinf(table.tidy.select_dtypes("float")).any(axis=None)
