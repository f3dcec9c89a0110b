"""An answer mapping as form fields."""

import json
from typing import Any

from django import forms
from pydantic import ValidationError

from ...domain.errors import Invalid
from ...domain.mappings import AnswerMapping
from ...domain.proposals import DecisionType
from ...domain.values import JsonObject, parse_json, require_exact

_PATHS = ("when", "breakpoint", "title", "action")
_LISTS = ("args", "evidence")


def _line(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


class MappingForm(forms.Form):
    mapping_when = _line("Only if it has", "A field that tells these payloads from the agent’s other questions.")
    mapping_breakpoint = _line("Or at the breakpoint", "A node’s name. Each decision then sends state to write.")
    mapping_title = _line("Title", "The field that holds the review’s title, such as question.")
    mapping_action = _line("Action", "The field that holds the action’s name, or else the name itself, such as refund.")
    mapping_args = _line("Arguments", "Fields, separated by commas, such as order_id, amount.")
    mapping_evidence = _line("Evidence", "Fields to show first. The whole payload is always shown too.")
    sends_approve = _line("Approve sends", 'JSON, such as {"approve": true, "by": "$reviewer", "at": "$time"}.')
    sends_edit = _line("Edit sends", 'Such as {"approve": true, "amount": "$args.amount"}.')
    sends_reject = _line("Reject sends", 'Such as {"approve": false, "reason": "$message"}.')
    sends_respond = _line("Respond sends", 'Such as {"feedback": "$message"}.')

    def __init__(self, data: Any, mapping: JsonObject | None) -> None:
        super().__init__(data, initial=_initial(mapping))

    def clean(self) -> None:
        self.mapping = _read(self.cleaned_data)


def _initial(mapping: JsonObject | None) -> dict[str, str]:
    if not mapping:
        return {}
    return (
        {f"mapping_{name}": mapping.get(name, "") for name in _PATHS}
        | {f"mapping_{name}": ", ".join(mapping[name]) for name in _LISTS}
        | {f"sends_{kind}": json.dumps(sent, ensure_ascii=False) for kind, sent in mapping["answers"].items()}
    )


def _read(given: dict[str, Any]) -> JsonObject | None:
    """Build the mapping from the form's fields. Raises Django's ValidationError, naming the field where it can."""
    answers = {kind.value: _answer(name, given[name]) for kind in DecisionType if given.get(name := f"sends_{kind}")}
    paths: JsonObject = {name: given.get(f"mapping_{name}", "") for name in _PATHS}
    paths |= {
        name: [path.strip() for path in given.get(f"mapping_{name}", "").split(",") if path.strip()] for name in _LISTS
    }
    if not answers:
        if any(paths.values()):
            raise forms.ValidationError("Say what at least one decision sends, or clear the mapping’s fields.")
        return None
    try:
        return AnswerMapping.model_validate(paths | {"answers": answers}).as_json()
    except ValidationError as error:
        raise forms.ValidationError(
            f"In the answer mapping, {error.errors()[0]['msg'].removeprefix('Value error, ')}."
        ) from None


def _answer(name: str, text: str) -> Any:
    try:
        require_exact(answer := parse_json(text), field="This")
    except ValueError as error:
        raise forms.ValidationError({name: f"This is not valid JSON: {error}. Text needs double quotes."}) from None
    except Invalid as error:
        raise forms.ValidationError({name: str(error)}) from None
    return answer
