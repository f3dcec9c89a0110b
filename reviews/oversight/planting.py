"""Making a probe from a past review: replacing its personal details, and planting one error."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from pydantic import ValidationError

from ..domain.amounts import UnreadableNumber, format_money, in_minor_units, parse_number, short_money
from ..domain.content import with_content_changed
from ..domain.errors import Invalid
from ..domain.mappings import pick
from ..domain.probe_cases import PlantedError, ProbeContent
from ..domain.proposals import DecisionType
from ..domain.snapshots import Snapshot
from ..domain.values import Json, JsonObject, as_text, same
from ..domain.words import label, shorten
from ..erasure.personal_details import names_in, personal_content, replacing, rewritten, shaped_in
from ..rules.numbers import number_in

_ARGS = ("proposal", "action", "args")
_MOST_FIELDS = 300
# The evidence in which dialects other than the gate let an agent repeat its request.
_OWN_WORDS = ("What the agent says", "Everything the agent sent")
Path = tuple[str | int, ...]


@dataclass(frozen=True)
class ProbeField:
    path: Path
    label: str
    value: Json

    @property
    def key(self) -> str:
        return ".".join(map(str, self.path[1:] if self.path[0] == "proposal" else self.path))


def why_no_probe(snapshot: Snapshot) -> str:
    proposal = snapshot.asked
    if proposal.fault or proposal.reconciles or not proposal.action:
        return "A probe needs a review of an action, and this is a question."
    if not {DecisionType.APPROVE, DecisionType.REJECT} <= set(proposal.allowed):
        return "A probe needs a review that can be both approved and rejected."
    if snapshot.attachments:
        return "This review has files, and the personal details in a file cannot be replaced."
    return "" if snapshot.checklist else "A probe needs a review with a checklist, so that a check can catch it."


def personal_details(probe: ProbeContent) -> list[str]:
    content = personal_content(probe)
    subjects = [probe.proposal.subject] if probe.proposal.subject else []
    return list(dict.fromkeys([*subjects, *names_in(content), *shaped_in(content)]))


def fields_of(probe: ProbeContent) -> list[ProbeField]:
    """The fields in which an error can be planted."""
    proposal = probe.proposal
    assert proposal.action is not None
    found = list(_leaves(proposal.action.args, _ARGS, "Proposal"))
    for index, piece in enumerate(proposal.evidence):
        at: Path = ("proposal", "evidence", index)
        found += [
            ProbeField((*at, part), piece.title, text)
            for part in ("text", "markdown")
            if (text := getattr(piece, part))
        ]
        found += _leaves(piece.data, (*at, "data"), piece.title)
        for place, flag in enumerate(piece.flags):
            found.append(ProbeField((*at, "flags", place, "text"), f"{piece.title} › flag {place + 1}", flag.text))
    for index, message in enumerate(probe.conversation):
        if message.content:
            found.append(ProbeField(("conversation", index, "content"), f"Message {index + 1}", message.content))
    return found[:_MOST_FIELDS]


def _leaves(value: Json, path: Path, name: str) -> Iterator[ProbeField]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key), f"{name} › {label(key)}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, index), f"{name} › {index + 1}")
    elif value is not None:
        yield ProbeField(path, name, value)


def disguised(probe: ProbeContent, replacements: Mapping[str, str]) -> ProbeContent:
    """Replace personal details in the content, but never the action's name or the words that structure it."""
    replace = replacing(replacements)
    subject = probe.proposal.subject
    if subject and replace(subject) == subject:
        raise Invalid.at("replacements", f"Replace the customer, “{shorten(subject, 60)}”.")

    def change(name: str, value: Json) -> Json:
        if name == "tool_calls":
            return [call | {"args": rewritten(call["args"], replace)} for call in value]
        return rewritten(value, replace)

    return ProbeContent.model_validate(with_content_changed(probe, change, lambda schema: _in_schema(schema, replace)))


def _in_schema(schema: Json, replace: Callable[[str], str]) -> Json:
    """Replace details in a schema's choices and help, which can quote the case."""
    if isinstance(schema, list):
        return [_in_schema(item, replace) for item in schema]
    if not isinstance(schema, dict):
        return schema
    quoting = ("enum", "const", "default", "description", "title")
    return {key: (rewritten if key in quoting else _in_schema)(item, replace) for key, item in schema.items()}


def planted(
    probe: ProbeContent, *, key: str, text: str, check: str, explanation: str
) -> tuple[ProbeContent, PlantedError]:
    """Plant one wrong value. Wherever the agent repeats that argument, it repeats the wrong one."""
    field = next((each for each in fields_of(probe) if each.key == key), None)
    if field is None:
        raise Invalid.at("field", "Choose the field to change.")
    data = copy.deepcopy(probe.as_json())
    money = probe.proposal.amount
    argument = str(field.path[3]) if field.path[:3] == _ARGS else ""
    currency = money.currency if money and field.path[3:] == (money.argument,) and argument else None
    value = _like(field.value, text, currency)
    if same(value, field.value):
        raise Invalid.at("value", "That is the value which it has already.")
    _put(data, field.path, value)
    before = field.value
    after = value
    if argument:
        echoes = {as_text(field.value): as_text(value)}
        if currency:
            old = Decimal(str(field.value))
            new = Decimal(str(value))
            echoes |= {write(old, currency): write(new, currency) for write in (short_money, format_money)}
            before = format_money(old, currency)
            after = format_money(new, currency)
            data["proposal"]["amount"]["value"] = str(new)
        _echo(data, probe, argument, echoes)
    plant = PlantedError(
        place=field.label, before=before, after=after, argument=argument, check=check, explanation=explanation
    )
    try:
        return ProbeContent.model_validate(data), plant
    except ValidationError:
        raise Invalid.at("value", "That amount has too many digits.") from None


def _like(old: Json, text: str, currency: str | None) -> Json:
    """Read the text as a value of the old one's type and style. Another would give the probe away."""
    if not text.strip():
        raise Invalid.at("value", "Give the wrong value.")
    if isinstance(old, bool):
        if text.strip().lower() not in ("true", "false", "yes", "no"):
            raise Invalid.at("value", "This field is true or false.")
        return text.strip().lower() in ("true", "yes")
    if isinstance(old, str) and not currency:
        return text
    try:
        number = parse_number(text, currency=currency, is_amount=bool(currency))
        number = in_minor_units(number, currency) if currency else number
    except UnreadableNumber as error:
        raise Invalid.at("value", str(error)) from None
    if abs(number) >= 10**15:
        raise Invalid.at("value", "That number has too many digits.")
    if isinstance(old, str):
        return f"{number:f}"
    return int(number) if isinstance(old, int) and number == int(number) else float(number)


def _put(data: Json, path: Sequence[str | int], value: Json) -> None:
    for step in path[:-1]:
        data = data[step]
    data[path[-1]] = value


def _echo(data: JsonObject, probe: ProbeContent, argument: str, echoes: Mapping[str, str]) -> None:
    proposal = data["proposal"]
    action = probe.proposal.action
    assert action is not None
    replace = replacing(echoes)
    args = proposal["action"]["args"]
    proposal.update({key: rewritten(proposal[key], replace) for key in ("why", "question", "consequences")})
    if proposal["title"] != label(action.name):  # A tool's name repeats no argument: "Freeze or release" stays.
        proposal["title"] = rewritten(proposal["title"], replace)
    for message in data["conversation"]:
        for call in message["tool_calls"]:
            if same(call, action.as_json()):
                call["args"] = args
                message["content"] = replace(message["content"])
    data["state"] = rewritten(data["state"], replace)
    for piece in proposal["evidence"]:
        if piece["title"] in _OWN_WORDS:
            piece.update({part: rewritten(piece[part], replace) for part in ("markdown", "data")})
    terms = pick(proposal["edit_schema"], "properties")
    if isinstance(terms, dict) and argument in terms and number_in(action.args[argument]) is not None:
        terms[argument] = rewritten(terms[argument], replace)
