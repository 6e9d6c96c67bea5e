import html
import re
import shlex
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from featreport.render import text
from featreport.render.flags import LINE, shell_lines
from featreport.render.fonts import width
from featreport.render.labels import shortened, wrapped

SEEDED = settings(derandomize=True, max_examples=200, deadline=None)
MARKUP = st.lists(st.sampled_from([*"ab1 _*[]()<>&#|$`~\\!-+=.:{}", "http://x.org", "1. ", "&amp;"]), min_size=1).map(
    "".join
)


def test_hidden_characters_are_spelled_out():
    assert text.exact("a\tb\x00\u202ec\ud800") == r"a\tb\x00\u202ec\ud800"
    assert text.flowing("two\n    lines\x07") == r"two lines\x07"


def test_a_right_to_left_name_does_not_take_the_numbers_after_it():
    once = text.flowing("שנות ותק ≤ 101.5")
    assert once == text.flowing(once) == "שנות ותק\u200e ≤ 101.5"


@SEEDED
@given(MARKUP.filter(str.strip))
def test_markdown_shows_any_text_as_it_is(sentence):
    escaped = text.markdown(sentence)
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(escaped)
    assert re.findall(r"<(\w+)", page) == ["p"]
    assert html.unescape(re.sub(r"</?p>", "", page)).strip() == sentence.strip()
    assert not set(escaped) & set("$|{}<")


def test_markdown_leaves_plain_names_readable():
    assert text.markdown("bill_length_mm is 4.5 (31%)") == "bill_length_mm is 4.5 (31%)"


@SEEDED
@given(st.lists(st.tuples(st.integers(0, 60), st.text("abW_한", max_size=3), st.integers(0, 60)), max_size=12))
def test_shortened_names_fit_and_still_differ(parts):
    names = list(dict.fromkeys("x" * before + middle + "x" * after for before, middle, after in parts))
    labels = shortened(names, 90, 8).values()
    assert len(set(labels)) == len(names)
    assert all(width(label, 8) <= 90 + 1e-9 for label in labels)


def test_long_names_show_where_they_differ():
    names = [f"{'balance_' * 5}{month}{'_average' * 5}" for month in ("june", "july")]
    june, july = shortened(names, 120, 8).values()
    assert "june" in june
    assert "july" in july
    assert shortened(["Income", "Income"], 120, 8) == {"Income": "Income"}


@pytest.mark.parametrize(
    "pattern", ["balance_of_the_account_{}_over_the_year_{}", "balanceOfTheAccount{}OverTheYear{}"]
)
def test_a_label_tells_a_name_from_those_that_the_chart_does_not_show(pattern):
    parts = list(product(["June", "July"], ["Mean", "Max"]))
    names = [pattern.format(*pair) for pair in parts]
    for name, pair in zip(names, parts, strict=True):
        label = shortened([name], 100, 8, among=names)[name]
        assert all(word in label for word in ("…", *pair))


@SEEDED
@given(st.lists(st.text("aW '\"=\\$é", min_size=1, max_size=150), min_size=1, max_size=4))
def test_flags_fit_a_line_and_mean_the_same_to_a_shell(words):
    lines = shell_lines(shlex.join(words))
    assert all(width(line, 1) < LINE + 2 for line in lines)
    assert shlex.split("".join(line.removesuffix("\\") for line in lines[:-1]) + lines[-1]) == words


@pytest.mark.parametrize("title", ["rise in log loss when shuffled", "word " * 80, "W" * 80])
def test_titles_wrap_within_their_room(title):
    lines = wrapped(title, 80, 8)
    assert 1 <= len(lines) <= 3
    assert all(width(line, 8) <= 80 for line in lines)
