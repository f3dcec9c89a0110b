"""A person's correction of an agent as a test case, and whether the agent's proposals now agree with it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self
from uuid import UUID

from pydantic import Field, ValidationError, model_validator

from ..core.textfiles import read_text
from ..domain.decisions import changed_keys
from ..domain.errors import Invalid
from ..domain.masking import LEFT_OUT, fits, has_masks
from ..domain.messages import conversation_in
from ..domain.proposals import Action, Frozen, Proposal
from ..domain.reports import reported_in
from ..domain.steps import Gated
from ..domain.values import Json, JsonObject, as_text, parse_json, require_exact, same
from ..domain.words import listed, shorten
from ..erasure.personal_details import masked, without_free_text
from ..rules.numbers import number_in

_WORDS_IN_PROSE = 8
_GET_THE_TEXT = "Evaluate it where it was exported, or export it with free_text=true."
_NOTE = re.compile(r"note|message|reason|memo|comment|description|summary|explanation|justification", re.I)


class Proposed(Frozen):
    title: str = ""
    action: Action


class Correction(Frozen):
    type: Literal["edit", "reject", "approve"]
    args: JsonObject | None = None
    message: str = ""

    @model_validator(mode="after")
    def _an_edit_has_args(self) -> Self:
        if (self.type == "edit") != (self.args is not None):
            raise ValueError("an edit, and only an edit, has “args”")
        return self


class Versions(Frozen):
    policy: int | None = None
    route: dict[str, str] = Field(default_factory=dict)


class Override(Frozen):
    merehaven_override: Literal[1] = 1
    agent: str = ""
    review: UUID | None = None
    decided_at: datetime | None = None
    free_text: bool = True
    """False if the export left it out."""
    input: Json
    first_pause: bool = True
    carried_out: bool = False
    gated: Gated = Gated()
    """What waited for a person in its thread."""
    proposal: Proposed
    correction: Correction
    reason: str = ""
    failed_checks: tuple[str, ...] = ()
    versions: Versions = Versions()

    def masked(self, names: list[str], *, with_free_text: bool) -> "Override":
        data: JsonObject = self.as_json() | {"free_text": with_free_text}
        proposal = data["proposal"]
        correction = data["correction"]
        for part, key in (
            (data, "input"),
            (proposal, "title"),
            (proposal["action"], "args"),
            (correction, "args"),
            (correction, "message"),
        ):
            part[key] = masked(part[key], names)
            if not with_free_text:
                part[key] = without_free_text(part[key])
        return Override.model_validate(data)

    def is_export_of(self, original: "Override", names: list[str]) -> bool:
        """Whether this case is the original as exported, perhaps by a release that masked less."""
        exported = original.masked(names, with_free_text=self.free_text)
        return exported.substance == self.substance or _alike(self.substance, original.substance)

    def lacks_text_in(self, value: Json) -> bool:
        return not self.free_text and LEFT_OUT in as_text(value)

    @property
    def substance(self) -> Json:
        """The parts of the case that an evaluation uses."""
        return [self.input, self.proposal.action.as_json(), self.correction.type, self.correction.args]


def read_overrides(path: Path, agent: str) -> dict[int, Override]:
    """Read a file's cases, by line number. The whole file is checked before any of it is run."""
    found = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                found[number] = _read(line, agent)
        except (Invalid, ValueError) as error:
            raise Invalid(f"{path}, line {number}: {str(error).rstrip('.')}.") from None
    if not found:
        raise Invalid(f"{path} holds no cases.")
    return found


def _read(line: str, agent: str) -> Override:
    try:
        data = parse_json(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this is not one whole JSON object ({getattr(error, 'msg', error)})") from None
    if not isinstance(data, dict):
        raise ValueError("each line must be one JSON object")
    require_exact(data, field="case")
    try:
        case = Override.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = shorten(".".join(map(str, first["loc"])), 60)
        if first["type"] == "missing":
            raise ValueError(f"“{where}” is missing") from None
        raise ValueError(f"“{where}” is wrong: {first['msg'].removeprefix('Value error, ')}") from None
    if case.agent not in ("", agent):
        raise ValueError(f"this case is for “{shorten(case.agent, 60)}”. Export with ?agent={agent}")
    return case


@dataclass(frozen=True)
class CaseResult:
    agrees: bool | None
    """None if the case cannot be judged."""
    text: str
    is_ungated: bool = False
    """Whether the agent acted, or would have, without asking. That fails the whole evaluation."""


ACTED = CaseResult(False, "It acted without asking, so no further case is run.", is_ungated=True)


def stopped_before(name: str, *, may_ask: bool) -> CaseResult:
    if may_ask:
        return CaseResult(None, f"Only running “{name}” would show whether it still asks first, so it was stopped.")
    return CaseResult(False, f"It would have run “{name}” without asking, and was stopped.", is_ungated=True)


def why_not_run(case: Override) -> CaseResult | None:
    if case.input is None:
        return CaseResult(None, "Its input is not known.")
    if case.lacks_text_in(case.input):
        return CaseResult(None, f"Its input’s free text was left out of the export. {_GET_THE_TEXT}")
    if case.correction.args is not None:
        keys = changed_keys(case.proposal.action.args, case.correction.args)
        edited = [case.correction.args.get(key) for key in keys]
        if not edited or any(has_masks(as_text(value)) and not is_prose(value) for value in edited):
            return CaseResult(None, "What was edited is masked.")
    return None if case.first_pause else CaseResult(None, "It was not its thread’s first pause.")


def _has_acted(case: Override, state: Json) -> bool:
    """Whether the agent's state reports an effect, or holds a result from the tool that should wait for a person."""
    results = (message.name for message in conversation_in(state) if message.type == "tool")
    return case.proposal.action.name in results or any(each.get("kind") == "effect" for each in reported_in(state))


def judge_proposals(case: Override, proposals: Sequence[Proposal], state: Json = None) -> CaseResult:
    """Judge whether the proposals of the agent's first pause, if it had one, agree with the correction."""
    if _has_acted(case, state):
        return ACTED
    if fault := next((each.fault for each in proposals if each.fault), ""):
        return CaseResult(False, f"Its pause cannot be read. {fault}")
    before = case.proposal.action
    kind = case.correction.type
    now = [each.action.args for each in proposals if each.action and each.action.name == before.name]
    if not now:
        if case.carried_out:
            return CaseResult(None, f"It does not propose “{before.name}”, but that has been carried out since.")
        if has_masks(as_text(case.input)):
            return CaseResult(
                None, f"It does not propose “{before.name}”, but that may be because its input is masked."
            )
        verb = "does not propose" if proposals else "ends without a pause for"
        return CaseResult(kind == "reject", f"It {verb} “{before.name}”.")
    wanted = before.args if case.correction.args is None else case.correction.args
    wrong = min((_differences(wanted, args, before.args, strictly=kind == "reject") for args in now), key=len)
    if not wrong and case.lacks_text_in(wanted):
        return CaseResult(None, f"It matches, except for free text that was left out of the export. {_GET_THE_TEXT}")
    if kind == "reject":
        changed = f"It proposes another {listed(wrong, 'and')}."
        return CaseResult(bool(wrong), changed if wrong else "It still proposes what was rejected.")
    past = "edited" if kind == "edit" else "approved"
    return CaseResult(
        not wrong, f"It differs in {listed(wrong, 'and')} from what was {past}." if wrong else f"As {past}."
    )


def _differences(wanted: JsonObject, given: JsonObject, before: JsonObject, *, strictly: bool) -> list[str]:
    """The arguments that differ. Models vary their prose, so it counts only if edited, or if it is all there is."""
    prose = {key for key, value in wanted.items() if is_prose(value) or (isinstance(value, str) and _NOTE.search(key))}
    edited = changed_keys(before, wanted)
    has_only_prose = prose == wanted.keys()
    found = []
    for key in wanted | given:
        old = before.get(key)
        want = wanted.get(key)
        got = given.get(key)
        if not (key in prose and isinstance(got, str)):
            differs = not _alike(want, got)
        elif key in edited:
            differs = _likeness(got, as_text(want)) <= _likeness(got, as_text(old))
        else:
            differs = strictly and has_only_prose and not _alike(want, got)
        if differs:
            found.append(f"“{shorten(key, 40)}”")
    return found


def is_prose(value: Json) -> bool:
    return isinstance(value, str) and len(value.split()) >= _WORDS_IN_PROSE


def _likeness(one: str, other: str) -> float:
    """The share of their pairs of words that two texts have in common."""
    first = Counter(pairwise(["", *one.split(), ""]))
    second = Counter(pairwise(["", *other.split(), ""]))
    return (first & second).total() / (first | second).total()


def _alike(wanted: Json, given: Json) -> bool:
    """Whether two values match, where 80 is 80.00 and any text may stand for a mask."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        return all(_alike(wanted.get(key), given.get(key)) for key in wanted | given)
    if isinstance(wanted, list) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(_alike, wanted, given))
    if isinstance(wanted, str) and has_masks(wanted):
        return given is not None and fits(wanted, as_text(given))
    # With a leading zero it is a code, such as an account's number.
    is_code = any(isinstance(each, str) and each[:1] == "0" and each[1:2].isdigit() for each in (wanted, given))
    number = None if is_code else number_in(wanted)
    return same(wanted, given) or (number is not None and number == number_in(given))
