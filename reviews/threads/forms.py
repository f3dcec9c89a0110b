"""The form with which a person starts a thread."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import uuid4

from django import forms

from ..core.inputs import check_configurable, check_context, check_input
from ..domain.errors import Invalid
from ..domain.schemas import field_types
from ..domain.values import Json, JsonObject, digest, parse_json
from ..domain.words import listed, shorten
from ..models import Agent
from .start import ThreadRequest

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


class JsonField(forms.CharField):
    """A box for JSON. It is None when left empty."""

    takes_a_message = False
    """Whether plain words stand for a person's message to a chat agent."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        box = forms.Textarea({"rows": rows, "class": "code", "spellcheck": "false", "autocapitalize": "off"})
        super().__init__(widget=box, **options)

    def clean(self, value: Any) -> Json:
        text = super().clean(value)
        if self.takes_a_message and text[:1].isalnum():
            return {"messages": [{"role": "user", "content": text}]}
        try:
            return parse_json(text) if text else None
        except ValueError as error:
            raise forms.ValidationError(f"This is not valid JSON: {error}.") from None


class StartForm(forms.Form):
    agent = forms.ChoiceField(error_messages={"required": "Choose an agent.", "invalid_choice": "Choose an agent."})
    input = JsonField(
        rows=7,
        help_text="The graph’s input, as JSON. Choose an agent to see what it takes.",
        error_messages={"required": "Write the graph’s input, or {} if it needs none."},
    )
    subject = forms.CharField(required=False, max_length=200, help_text="Optional. The customer that it concerns.")
    reference = forms.CharField(required=False, max_length=200, help_text="Optional. Your own id, to find it by.")
    context = JsonField(rows=3, required=False, help_text="Optional. The graph’s runtime context, as a JSON object.")
    configurable = JsonField(
        rows=3, required=False, help_text='Optional. A JSON object for the graph’s config, such as {"model": "small"}.'
    )
    page_id = forms.CharField(required=False, max_length=64, initial=uuid4, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, agents: Sequence[Agent], initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self._agents = {agent.name: agent for agent in agents}
        menu: Any = self.fields["agent"]
        menu.choices = [("", "Choose…"), *((agent.name, agent.title) for agent in agents)]
        if agent := self.chosen_agent:
            self._give_hints(agent)

    @property
    def chosen_agent(self) -> Agent | None:
        return self._agents.get(self["agent"].value())

    def _give_hints(self, agent: Agent) -> None:
        self.fields["input"].help_text = "The graph’s input, as JSON. This agent does not say what it takes."
        if agent.input_fields:
            self.fields["input"].help_text = f"A JSON object with {_keys(agent.input_fields, agent.input_schema)}."
        if "messages" in (agent.input_fields or ()):
            box: Any = self.fields["input"]
            box.takes_a_message = True
            box.help_text += " Or write a message in plain words."
        if types := field_types(agent.context_schema):
            self.fields["context"].help_text = f"A JSON object with {_keys(types, agent.context_schema)}."

    def clean(self) -> None:
        agent = self.chosen_agent
        if agent is None:
            return
        self._check("input", lambda value: check_input(value, schema=agent.input_schema, fields=agent.input_fields))
        self._check("context", lambda value: check_context(value, schema=agent.context_schema))
        self._check("configurable", lambda value: check_configurable({} if value is None else value))

    def _check(self, name: str, check: Callable[[Json], None]) -> None:
        """Put a check's faults beside the field, so that those of every field are shown at once."""
        if name in self.errors:
            return
        try:
            check(self.cleaned_data[name])
        except Invalid as error:
            for fault in error.fields.values():
                self.add_error(name, fault)

    def thread_request(self) -> ThreadRequest:
        given = self.cleaned_data
        return ThreadRequest(
            input=given["input"],
            subject=given["subject"],
            reference=given["reference"],
            context=given["context"],
            configurable=given["configurable"] or {},
            # The same page sent twice starts one thread. Going back and changing it starts another.
            idempotency_key=digest(given),
        )


def _keys(types: Mapping[str, str], schema: JsonObject) -> str:
    """An object's keys in words: “amount” (a number, required) and “note” (text)."""
    described = []
    for key, kind in types.items():
        words = _TYPES.get(kind, kind)
        if key in schema.get("required", ()):
            words += ", required"
        described.append(f"“{shorten(key, 60)}” ({words})")
    return listed(described, "and")
