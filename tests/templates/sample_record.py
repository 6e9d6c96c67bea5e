"""A hand-made record that uses every block, and ways to read what is made from it."""

import io
import re
from html import unescape

import numpy as np
import pypdfium2
from matplotlib.figure import Figure

from featreport.record.blocks import (
    Bars,
    Boxes,
    Column,
    Fact,
    Facts,
    Findings,
    Heading,
    HeatMap,
    Image,
    Interval,
    Lines,
    Node,
    Panels,
    Sample,
    Series,
    Table,
    Text,
    Tree,
)
from featreport.record.record import Feature, Fingerprint, Provenance, Record, Subject
from featreport.record.results import Finding, Ranking, Score
from featreport.record.section import FRONT_PAGE, Section

NAMES = ["Income", "Seniority", "Records", "Amount", "Job", "Home", "Price", "Assets"]
AWKWARD = [
    "</script><script>alert(1)</script>",
    "근속 연수",
    "W" * 80,
    "fee_$_to_$ | {{ 7 * 7 }}",
    '"><img src=x> [a](b)',
    "bell\x07",
]


def record_of(*sections, title="Which features does the model need?", about=None, target="Status"):
    return Record(
        1,
        title,
        about or {},
        Subject(target, "classification", "bad", 4454, [Feature(name, "number", 0) for name in NAMES], []),
        sections,
        Provenance(
            "2026-03-01T09:30:00+00:00",
            Fingerprint("credit.csv", "ab" * 32, "cd" * 32),
            None,
            None,
            {"target": target, "seed": 0, "drop": [], "group": None, "strict": False},
            {"python": "3.11.9", "numpy": "2.1.0"},
            {"featreport": "0.1.0"},
            "featreport run credit.csv --target Status",
        ),
    )


def showing(*blocks):
    return record_of(Section(name="only", title="Only", blocks=blocks))


def ranking_of(names):
    scores = [Score(name, v := 0.06 / (place + 1) - 0.009, v - 0.004, v + 0.004) for place, name in enumerate(names)]
    return Ranking("permutation", scores, "Rise in log loss", "Random forest", "4,454 held-out rows")


def tree_of(names, condition="All rows", level=0, shade=0.5):
    detail = f"{4454 >> level:,} rows · {shade:.0%} bad"
    if level == 3:
        return Node(condition, detail, shade, continues=shade > 0.5)
    step = 0.25 / 2**level
    sides = [(f"{names[level]} ≤ 101.5 or empty", shade - step), (f"{names[level]} > 101.5", shade + step)]
    return Node(condition, detail, shade, [tree_of(names, text, level + 1, value) for text, value in sides])


def every_block(names=NAMES, **cover):
    rng = np.random.default_rng(0)
    ranking = ranking_of(names)
    finding = Finding("leak", "high", names[:1], f"{names[0]} alone predicts the target.", "Check when it is known.")
    tags = ["suspect", "undetermined", "shared", "useful", "no-evidence"]
    verdicts = Table(
        "A verdict for each feature",
        [Column("Feature", "name"), Column("Verdict", "tag"), Column("Why"), Column("Importance", "number")],
        [
            [
                s.feature,
                tags[i % 5],
                "Held-out loss rises by more than chance when it is shuffled.",
                Interval(s.value, s.low, s.high),
            ]
            for i, s in enumerate(ranking.scores)
        ],
    )
    samples = [
        Sample(s.feature, rng.normal(s.value, 0.002 * (i > 0), 10).tolist()) for i, s in enumerate(ranking.scores)
    ]
    steps = list(range(len(names)))
    path = Series("AIC", steps, [3759.1 + 400 / (step + 1) for step in steps], style="marked")
    curve = Series("Held out", [0, 0.2, 1], [0, 0.7, 1], low=[0, 0.6, 1], high=[0, 0.8, 1])
    levels = Series("", [0, 1, 2], [0.2, 0.3, 0.5], style="points", low=[0.1, 0.2, 0.4], high=[0.3, 0.4, 0.6])
    panels = [
        Lines("ROC curve", [curve, Series("Chance", [0, 1], [0, 1], style="guide")], x_label="False positives"),
        Lines(names[0], [levels], ticks=names[:3], counts=[900, 50, 300], y_label="Chance of bad"),
        Bars(ranking, top=5, caption="Gain"),
    ]
    methods = ["Backward", "Random forest", "XGBoost total gain"]
    shades = rng.random((len(names), len(names)))
    figure = Figure(figsize=(3, 1))
    figure.add_subplot().plot([1, 3, 2])
    blocks = [
        Text("Each feature is shuffled in turn.", label="What it measures", style="note"),
        Heading("Charts"),
        Bars(
            ranking,
            top=6,
            beside=Ranking("train", {names[0]: 0.07}),
            legend=("Held out", "Training"),
            line=0.01,
            line_label="Threshold",
        ),
        Boxes("The repeats", samples, measure="Rise in log loss", source="Random forest"),
        Boxes("Their densities", samples, shape="density"),
        Lines("The path", [path], ticks=[f"+ {name}" for name in names], y_label="AIC", x_label="Step"),
        Panels("Small charts", panels, source="Random forest"),
        HeatMap("Ranks", names, methods, [[1, 0.4, None]] * len(names), labels=[["kept", "3", ""]] * len(names)),
        HeatMap("Associations", names, names, shades.tolist(), measure="Association"),
        Tree("The top of the tree", tree_of(names), source="Decision tree"),
        Image.of(figure, "A picture", alt="A line that rises and falls"),
        Table(
            "Gaps",
            [Column("Feature", "name"), Column("Rows", "count"), Column("Share", "percent"), Column("Slope", "number")],
            [
                [name, 1200 * i, i / 40, Interval(i / 7, i / 7 - 1, i / 7 + 1) if i else None]
                for i, name in enumerate(names)
            ],
            top=5,
        ),
    ]
    front = [
        Facts([Fact("Held-out AUC", "0.84", "0.50 by chance"), Fact("Useful", "6 of 8")]),
        Findings([finding]),
        verdicts,
    ]
    return record_of(
        Section(
            name="verdict", title="Verdict", position=FRONT_PAGE, summary="The model needs six features.", blocks=front
        ),
        Section(name="charts", title="Importance", summary=f"{names[0]} leads.", findings=[finding], blocks=blocks),
        Section(name="backward", title="Backward", status="skipped", reason="There are too few rows."),
        Section(name="broken", status="failed", reason="RuntimeError: no licence server"),
        **cover,
    )


def visible(page):
    """The text of an HTML page, without its record and its styles."""
    markup = re.sub(r"(?s)<(script|style).*?</\1>", "", page)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def view_of(page, anchor):
    return visible(re.search(f'(?s)<aside id="{re.escape(anchor)}".*?</aside>', page)[0])


def pages(pdf):
    """Each page's text, having checked that all of it lies within the side margins."""
    texts = []
    for page in pypdfium2.PdfDocument(io.BytesIO(pdf)):
        text = page.get_textpage()
        boxes = [text.get_charbox(place) for place in range(text.count_chars())]
        assert all(left >= 45 and right <= page.get_width() - 45 for left, _, right, _ in boxes if right > left)
        texts.append(" ".join(text.get_text_range().split()))
    return texts
