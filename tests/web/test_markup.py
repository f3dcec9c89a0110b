import re

import pytest
from hypothesis import given

from reviews.web.markup import markdown
from reviews.web.values import labelled

from ..strategies import json_values


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**Late** fee", "<p><strong>Late</strong> fee</p>"),
        ("# Fee", "<h3>Fee</h3>"),
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("[bank](https://example.invalid)", "<p>[bank](https://example.invalid)</p>"),
        ("![](https://example.invalid/a.png)", "<p>![](https://example.invalid/a.png)</p>"),
        ("<https://example.invalid>", "<p>&lt;https://example.invalid&gt;</p>"),
        ("[note]: hidden", "<p>[note]: hidden</p>"),
        ("&#x202e;01 \u202e01", "<p>&amp;#x202e;01 ⟨U+202E⟩01</p>"),
    ],
)
def test_markdown_formats_but_never_links_fetches_or_hides(text, html):
    assert markdown(text).strip() == html


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"late_fee": 0, "paid": False, "note": None, "tags": []}, "Late fee 0 Paid No Note None Tags Empty"),
        ([{"id": 1}, {"id": 2}], "Id 1 2"),
        ({"<i>": "<b>"}, "&lt;i&gt; &lt;b&gt;"),
        ("می\u200cخواهم", "می\u200cخواهم"),
    ],
)
def test_values_are_shown_as_labelled_text(value, words):
    assert " ".join(re.sub("<[^>]+>", " ", labelled(value)).split()) == words


def test_the_end_of_a_long_list_is_folded_away_and_not_dropped():
    html = labelled([*range(200), "last"])
    assert "last" in html.partition("<summary>1 more</summary>")[2]


@given(json_values)
def test_no_value_brings_its_own_tags(value):
    assert "<img" not in labelled([value, {"<img>": [value, "<img>"]}])


@pytest.mark.parametrize("text", ["| to | sum |\n|-|-|\n| A|B | 9999 |", "``` pay 9999\nx\n```", "1. a\n9999. b"])
def test_markdown_drops_no_text(text):
    assert "9999" in markdown(text)


def test_a_sound_table_is_still_a_table():
    assert "<td>£9,999.00</td>" in markdown("| to | sum |\n|:-|-:|\n| A\\|B | £9,999.00 |")


def test_a_citation_links_only_to_a_passage_on_the_same_page():
    html = markdown("See [1], [2] and [1](https://example.com).", ["1"])
    assert html.count("<a ") == html.count('<a href="#passage-1">[1]</a>') == 2
