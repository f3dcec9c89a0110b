from decimal import Decimal

import pytest
from hypothesis import given

from reviews.domain.mappings import MISSING
from reviews.domain.schemas import infer_schema
from reviews.queue.forms.from_schema import build_form

from ..strategies import json_values

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
LIST = {"type": "array", "items": WHOLE}
BOXES = {"type": "array", "items": {"enum": ["post", "email"]}, "uniqueItems": True}
ADDRESS = {"properties": {"street": TEXT, "country": TEXT | {"default": "GB"}}, "required": ["street"]}


def nullable(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def as_a_browser_sends(form):
    sent = {}
    for part in form.walk():
        if part.kind == "choices":
            sent[part.name] = [value for value, _ in part.choices if value in part.texts]
        elif part.kind == "choice":
            sent[part.name] = [part.text if part.text in dict(part.choices) else ""]
        elif part.texts:
            sent[part.name] = [part.text.replace("\n", "\r\n" if part.kind in ("long_text", "json") else "")]
    return sent


def filled(schema, typed, initial=MISSING):
    """The form of an object whose one member is `x`, with these inputs changed."""
    name, before = ("value", MISSING) if initial is MISSING else ("args", {"x": initial})
    options = {"schema": {"properties": {"x": schema}}, "name": name, "title": "", "initial": before}
    changed = {f"{name}.{key}": text if isinstance(text, list) else [text] for key, text in typed.items()}
    return build_form(**options, data=as_a_browser_sends(build_form(**options)) | changed)


@pytest.mark.parametrize(
    ("schema", "typed", "expected"),
    [
        ({"enum": [1, 2]}, {"x": "2"}, 2),
        ({"allOf": [{"enum": ["a"]}]}, {"x": "a"}, "a"),
        ({"type": "boolean"}, {"x": "false"}, False),
        (WHOLE, {"x": " 1,250 "}, 1250),
        (nullable({"type": "number"}), {"x": "£1,250.5"}, 1250.5),
        (infer_schema(Decimal(1)), {"x": "£1,250.50"}, "1250.50"),
        ({"x-money": {"currency": "GBP"}}, {"x": "12"}, "12.00"),
        (TEXT | {"format": "date"}, {"x": " 2031-01-31 "}, "2031-01-31"),
        (TEXT, {"x": "a\r\nb"}, "a\nb"),
        (TEXT, {}, MISSING),
        (WHOLE | {"default": 3}, {}, 3),
        ({}, {"x": '{"a": null}'}, {"a": None}),
        (BOXES, {"x": ["email"]}, ["email"]),
        (LIST, {"x.0": "", "x.1": "", "x.2": "7"}, [7]),
        (ADDRESS, {"x.street": "Quay"}, {"street": "Quay", "country": "GB"}),
        (ADDRESS, {}, MISSING),
        (nullable(ADDRESS) | {"default": None}, {}, None),
        ({"type": "array", "items": ADDRESS}, {"x.0.street": "Quay"}, [{"street": "Quay"}]),
    ],
)
def test_what_is_typed_becomes_a_value_of_the_fields_type(schema, typed, expected):
    form = filled(schema, typed)
    assert (form.faults(), repr(form.value.get("x", MISSING))) == ({}, repr(expected))


@pytest.mark.parametrize(
    ("schema", "text", "cause"),
    [
        (WHOLE, "2.5", "2.5 is not a whole number"),
        (WHOLE, "1.250", "“1.250” is ambiguous"),
        (WHOLE, "9007199254740993", "too many digits"),
        ({}, "yes", "Text needs double quotes"),
        ({}, '{"\\ud800": 1}', "broken Unicode"),
        ({}, "1e999", "not finite"),
    ],
)
def test_what_cannot_be_read_is_named_at_its_field(schema, text, cause):
    assert cause in filled(schema, {"x": text}).faults()["value.x"]


@pytest.mark.parametrize(
    ("schema", "initial", "typed", "expected"),
    [
        (LIST, [1, 2, 3], {"x.0": "", "x.3": "4"}, [2, 3, 4]),
        (LIST, [1], {"x.0": ""}, []),
        (BOXES, ["post"], {"x": []}, []),
        (TEXT, "a", {"x": ""}, ""),
        (nullable(TEXT), "a", {"x": ""}, None),
        (nullable(ADDRESS), {"street": "Quay"}, {"x.street": ""}, None),
    ],
)
def test_clearing_a_field_empties_it(schema, initial, typed, expected):
    assert filled(schema, typed, initial).value == {"x": expected}


@pytest.mark.parametrize(
    ("schema", "initial"),
    [
        ({"enum": ["a"]}, "not a choice"),
        (BOXES, ["email", "post"]),
        (BOXES, ["pigeon"]),
        (ADDRESS, {}),
        (ADDRESS, None),
        (WHOLE, "seven"),
        (LIST, list(range(60))),
        (TEXT, "a\r\nb"),
    ],
)
def test_an_untouched_field_keeps_even_a_value_that_breaks_its_schema(schema, initial):
    assert filled(schema, {}, initial).value == {"x": initial}


@given(json_values)
def test_an_untouched_form_returns_exactly_the_original(value):
    form = filled(infer_schema(value), {}, value)
    assert (repr(form.value), form.faults(), form.touched) == (repr({"x": value}), {}, False)


def test_an_impossible_date_is_shown_as_text():
    assert filled(TEXT | {"format": "date"}, {}, "2031-13-45").children[0].kind == "text"


def test_a_form_of_a_schema_that_contains_itself_ends():
    form = build_form({"properties": {"next": {"$ref": "#"}}}, name="value", title="")
    assert [part.kind for part in form.walk()] == ["group"] * 4 + ["json"]


def test_rows_are_moved_and_removed_by_their_buttons_and_keep_their_own_values():
    rows = {"type": "array", "items": {"properties": {"n": WHOLE}}}
    before = [{"n": 1, "unlisted": "a"}, {"n": 2, "unlisted": "b"}, {"n": 3}]

    def press(order, **typed):
        return filled(rows, {"x:order": ["0 1 2", order]} | typed, before).children[0]

    first, second, third, blank = press("0 1 2").children
    assert (first.moves.up, third.moves.down, blank.moves) == ("", "", None)
    moved = press(second.moves.up)
    assert moved.value == [before[1], before[0], before[2]]
    assert press(moved.children[1].moves.remove, **{"x.3.n": "4"}).value == [before[1], before[2], {"n": 4}]
    assert press("2 2 999 x -0 -0").value == [before[2], before[1]]
