from featreport.record.blocks import Column, Lines, Panels, Series, Table
from featreport.record.profiles import profiles
from featreport.record.results import Finding, Measure, Ranking, Selection, Verdict
from featreport.record.section import Section

from ...templates.sample_record import NAMES, record_of

COLUMNS = [Column("Feature", "name"), Column("Gaps", "count")]


def profiles_of(*sections):
    return {each.feature.name: each for each in profiles(record_of(*sections))}


def test_features_stand_in_the_order_of_their_first_verdicts():
    first = Section(name="a", verdicts=[Verdict("Job", "suspect", "A leak.")])
    second = Section(name="b", verdicts=[Verdict("Home", "useful", ""), Verdict("Job", "useful", "")])
    found = profiles_of(first, second)
    assert list(found) == ["Job", "Home", *(name for name in NAMES if name not in ("Job", "Home"))]
    assert (found["Job"].verdict.reason, found["Income"].verdict, found["Job"].kept) == ("A leak.", None, None)


def test_equal_scores_share_a_place_and_nothing_has_none():
    ranking = Ranking("r", {"Job": 3, "Home": 3, "Price": 1, "Income": 0, "Assets": -1})
    found = profiles_of(Section(name="a", rankings=[ranking]))
    assert [found[score.feature].ranks[0].place for score in ranking.scores] == [1, 1, 3, None, None]


def test_only_a_table_with_one_row_a_feature_describes_features():
    tables = [Table("", COLUMNS, [[name, 1] for name in names]) for names in (["Job", "Job"], ["Job", "(intercept)"])]
    (row,) = profiles_of(Section(blocks=[*tables, Table("", COLUMNS, [["Home", 2], ["Job", 3]], top=1)]))["Job"].rows
    assert row.cells == [(COLUMNS[1], 3)]


def test_a_profile_holds_the_features_own_results_and_no_others():
    low, high = Finding("gaps", "low", ["Job", "Home"], ""), Finding("leak", "high", ["Job"], "")
    effects = Panels("", [Lines(name, [Series("", [0], [1])]) for name in ("Job", "Income")], source="A forest")
    pair = Measure("interaction", 0.2, features=["Job", "Price"])
    found = profiles_of(
        Section(name="a", selection=Selection("aic", 1, ["Home"]), findings=[low], blocks=[effects]),
        Section(
            name="b", role="shortlist", selection=Selection("r2", 1, ["Job"]), measures=[Measure("full_score", 1), pair]
        ),
        Section(name="c", findings=[low, high]),
    )
    job, home = found["Job"], found["Home"]
    assert (job.kept, [chosen for _, chosen in job.selections], job.findings) == (True, [False, True], [high, low])
    assert [(chart.caption, chart.source) for _, chart in job.charts] == [("Job", "A forest")]
    assert [measure for _, measure in job.measures] == [pair]
    assert (home.kept, home.charts, home.measures, home.findings) == (False, [], [], [low])
