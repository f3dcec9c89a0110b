import urllib.request
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given

from reviews.domain.schemas import check_schema, field_types, infer_schema, schema_faults
from reviews.domain.values import to_json

from ..strategies import python_values


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "words"}, "is not valid"),
        ({"pattern": "("}, "is not valid"),
        ({"$ref": "#/title", "title": "Fee"}, "is not valid"),
        ({"$ref": "#/$defs/Fee"}, "which it lacks"),
        ({"items": {"$ref": "https://example.invalid/fee"}}, "which is outside it"),
        ({"x-money": {"maximum": "1"}}, "needs a currency"),
    ],
)
def test_an_unusable_schema_is_refused_with_the_cause(schema, cause):
    with pytest.raises(ValueError, match=cause):
        check_schema(schema)


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_remote_reference_is_never_fetched(monkeypatch, keyword):
    fetched = []
    monkeypatch.setattr(urllib.request, "urlopen", fetched.append)
    faults = schema_faults(1, {keyword: "https://example.invalid/fee"}, prefix="value")
    assert (fetched, list(faults)) == ([], ["value"])


@pytest.mark.parametrize(
    ("value", "schema", "complaint"),
    [
        (19.99, {"multipleOf": 0.01}, None),
        (19.995, {"multipleOf": 0.01}, "must be a multiple of 0.01"),
        (True, {"type": "integer"}, "must be a whole number"),
        ("x", {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "must be a whole number or empty"),
        (9, {"anyOf": [{"type": "integer", "maximum": 5}, {"type": "null"}]}, "must be at most 5"),
        ("c", {"enum": ["a", "b"]}, "must be a or b"),
        ("2031-02-30", {"format": "date"}, "must be a valid date"),
        ("20310131", {"format": "date"}, "must be a valid date"),
        ("2031-01-31T09:30:00Z", {"format": "date-time"}, None),
        ("1,250", infer_schema(Decimal(1)), "must be a valid decimal"),
        ("soon", infer_schema(date(2031, 1, 1)), "must be a valid date"),
        ([2.5, 3], infer_schema([1, 1.5]), None),
    ],
)
def test_a_fault_is_named_after_its_field(value, schema, complaint):
    faults = schema_faults({"late_fee": value}, {"properties": {"late_fee": schema}}, prefix="args")
    assert faults == ({"args.late_fee": f"Late fee {complaint}."} if complaint else {})


def test_an_inferred_schema_keeps_the_agents_keys():
    assert schema_faults({"b.c": 1}, infer_schema({"a": 1}), prefix="args") == {
        "args.a": "A is required.",
        "args.b%2Ec": "B.c is not a field that the agent accepts.",
    }


@given(python_values)
def test_any_value_meets_the_schema_inferred_from_it(value):
    assert schema_faults(to_json(value), infer_schema(value), prefix="args") == {}


def test_an_optional_field_has_the_type_of_its_other_branch():
    properties = {"days": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "note": {}}
    assert field_types({"properties": properties}) == {"days": "integer", "note": "string"}


def test_a_pattern_in_pydantics_syntax_is_enforced():
    schema = {"type": "string", "pattern": r"^\p{L}+$"}
    check_schema(schema)
    assert [bool(schema_faults(name, schema, prefix="value")) for name in ("Zoë", "Z0e")] == [False, True]
    with pytest.raises(ValueError, match="patternProperties"):
        check_schema({"patternProperties": {r"\p{L}": {}}})
