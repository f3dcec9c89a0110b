"""What a person submits, and whether the review allows it. Nothing unchecked may reach a thread:
an answer that makes a node raise is stuck there.
"""

from pydantic import Field

from .amounts import UnreadableNumber
from .checklists import checklist_faults
from .errors import Invalid
from .gate_format import MONEY
from .proposals import DecisionType, Frozen, Proposal
from .schemas import field_name, read_money, resolve, schema_faults
from .snapshots import Snapshot
from .values import Json, JsonObject, require_exact, same
from .words import label, listed, shorten

MAX_MESSAGE_LENGTH = 10_000


class Submission(Frozen):
    type: DecisionType
    checklist: dict[str, str] = Field(default_factory=dict)
    args: JsonObject | None = None
    message: str = ""
    value: Json = None
    has_value: bool = False
    """Whether `value` was given, since null is an answer too."""
    reason: str = ""

    @property
    def response(self) -> Json:
        return self.value if self.has_value else self.message


def check_submission(submission: Submission, snapshot: Snapshot) -> Submission:
    """Check a submission and return it as it will be recorded. Raises Invalid, naming every fault at once."""
    proposal = snapshot.proposal
    for field in ("checklist", "args", "message", "value", "reason"):
        require_exact(getattr(submission, field), field=field)
    if submission.type not in proposal.allowed:
        raise Invalid.at("type", f"This review allows {listed(proposal.allowed)}, not {submission.type}.")
    faults = checklist_faults(snapshot.checklist, submission.checklist, submission.type)
    faults |= _stray_parts(submission)
    if submission.type is DecisionType.EDIT:
        args, edit_faults = check_edit(submission.args, proposal)
        submission = submission.model_copy(update={"args": args})
        faults |= edit_faults
    if submission.type is DecisionType.RESPOND:
        faults |= _response_faults(submission, proposal)
    faults |= _explanation_faults(submission, snapshot)
    if faults:
        raise Invalid(fields=faults)
    return submission


def _stray_parts(submission: Submission) -> dict[str, str]:
    """Faults for fields of another decision type. An approval with `args` was probably meant as an edit."""
    faults = {}
    if submission.args is not None and submission.type is not DecisionType.EDIT:
        faults["args"] = "Only an edit takes “args”."
    if submission.has_value and submission.type is not DecisionType.RESPOND:
        faults["value"] = "Only a response takes “value”."
    return faults


def _explanation_faults(submission: Submission, snapshot: Snapshot) -> dict[str, str]:
    faults = {}
    if submission.reason and submission.reason not in snapshot.reasons:
        choices = listed(f"“{reason}”" for reason in snapshot.reasons)
        faults["reason"] = f"The reason must be {choices}." if snapshot.reasons else "This review has no reasons."
    if submission.type is DecisionType.EDIT and not submission.message.strip():
        faults["message"] = "Write a message that says why you changed it."
    if submission.type is DecisionType.REJECT and not submission.message.strip():
        faults["message"] = "Write a message that says why you reject it."
    if len(submission.message) > MAX_MESSAGE_LENGTH:
        faults["message"] = f"The message is longer than {MAX_MESSAGE_LENGTH:,} characters."
    return faults


def _response_faults(submission: Submission, proposal: Proposal) -> dict[str, str]:
    if not submission.has_value and not submission.message.strip():
        return {"message": "Write your response."}
    if proposal.response_schema is None:
        return {}
    return schema_faults(submission.response, proposal.response_schema, prefix="value")


def check_edit(edited: JsonObject | None, proposal: Proposal) -> tuple[JsonObject, dict[str, str]]:
    """The edited arguments with their amounts made exact, and their faults."""
    if edited is None or proposal.action is None:
        return {}, {"args": "An edit needs “args”: all of the action’s arguments, as they should now be."}
    before = proposal.action.args
    schema = proposal.edit_schema or {}
    editable = schema.get("properties", {})
    args = dict(edited)
    faults = {}
    for key in changed_keys(before, edited):
        name = field_name("args", [key])
        title = shorten(label(key), 60)
        if key not in editable:
            faults[name] = f"{title} {'cannot be changed' if key in before else 'is not part of this action'}."
        elif (terms := resolve(editable[key], schema).get(MONEY)) and key in edited:
            try:
                args[key] = read_money(edited[key], terms)
            except UnreadableNumber as error:
                faults[name] = f"{title}: {error}"
    changed = changed_keys(before, args)
    if not changed:
        return args, faults or {"args": "Nothing has changed. Change a value, or approve it as it stands."}
    # What the agent itself proposed is not the editor's fault, even where it breaks the agent's schema.
    untouched = tuple(field_name("args", [key]) + "." for key in before if key not in changed)
    own = {key: item for key, item in args.items() if key in editable}
    broken = schema_faults(own, schema, prefix="args")
    return args, {name: text for name, text in broken.items() if not f"{name}.".startswith(untouched)} | faults


def changed_keys(before: JsonObject, after: JsonObject) -> list[str]:
    return [key for key in before | after if key not in before or key not in after or not same(before[key], after[key])]


def objections(submission: Submission, shown: Snapshot) -> JsonObject:
    """What a decision found wrong, in no words of the customer's or the reviewer's."""
    action = shown.proposal.action
    return {
        "reason": submission.reason,
        "failed_checks": [check.text for check in shown.checklist if submission.checklist.get(check.id) == "no"],
        "edited": changed_keys(action.args, submission.args) if action and submission.args is not None else [],
    }
