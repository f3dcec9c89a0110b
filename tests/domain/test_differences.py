from hypothesis import given
from hypothesis import strategies as st

from reviews.domain.differences import difference


def marked(before, after):
    signs = {"kept": "{}", "removed": "[-{}]", "added": "[+{}]", "skipped": "({})"}
    return ["".join(signs[run.fate].format(run.text) for run in line) for line in difference(before, after)]


def test_a_document_shows_the_words_that_changed_and_a_line_either_side():
    before = "One\nTwo\nThree\nWe lend £5 today.\nFive"
    assert marked(before, before.replace("£5", "£50")) == [
        "(2 lines unchanged)",
        "Three",
        "We lend [-£5 ][+£50 ]today.",
        "Five",
    ]


def test_a_list_shows_what_moved_and_short_values_are_left_whole():
    assert marked(["a", "b", "c"], ["b", "c", "a"]) == ["[-a]", "b", "c", "[+a]"]
    assert marked("£5", "£50") == marked([1], [2]) == marked(None, "text") == []


@given(*[st.text("ab \n", max_size=30)] * 2)
def test_no_change_to_a_document_is_hidden(before, after):
    runs = [run for line in difference(f"x\n{before}", f"x\n{after}") for run in line]
    assert any(run.fate in ("removed", "added") for run in runs) == (before != after)


def test_a_long_rewritten_document_is_shown_as_replaced_without_being_searched():
    (line,) = difference("a b\n" * 20_000 + "x", "b a\n" * 20_000 + "y")
    assert [run.fate for run in line] == ["removed", "added"]
