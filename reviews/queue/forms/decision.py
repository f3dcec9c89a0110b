"""The review screen's form: from what the browser sent to a submission, and from faults back to fields."""

from dataclasses import dataclass, replace
from functools import cached_property

from ...core.changes import ValueChange, edit_changes
from ...dialects.middleware import IN_PLACE_OF_A_RESULT, TOOL_NEEDS_APPROVAL
from ...domain.checklists import Check
from ...domain.decisions import Submission, check_edit, check_submission
from ...domain.displays import Kind
from ...domain.errors import Invalid
from ...domain.mappings import MISSING
from ...domain.proposals import DecisionType
from ...domain.schemas import field_name
from ...domain.snapshots import Snapshot
from ...domain.values import JsonObject, as_text, parse_json
from ...domain.words import label
from ...evidence.arguments import CODE_KINDS, arguments_of
from ...models import Review, Stage
from .fields import Field, FieldKind
from .from_schema import FormData, build_form

_KEYS = dict(zip(DecisionType, "aers", strict=True))
_CONSEQUENCES = {
    DecisionType.APPROVE: "The agent carries this out exactly as shown.",
    DecisionType.EDIT: "The agent carries this out with your changes, as your own approval.",
    DecisionType.REJECT: "The agent is told no, and receives your message.",
    DecisionType.RESPOND: "The agent receives your response and goes on.",
}


def _is_json(text: str) -> bool:
    try:
        parse_json(text)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class CheckRow:
    check: Check
    answer: str
    error: str


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One decision on offer."""

    type: str
    key: str
    """The key that chooses it. static/js/keys.js has the same ones."""
    consequence: str
    releases: bool
    """Whether it could release the action as it stands, and so is bound by the reviewer's limit."""
    goes_on_regardless: bool
    """Whether it sends words that the agent may take for a yes, whatever they say."""
    message: str
    reply: str
    """The saved reply that is chosen."""
    reason: str
    error: str


def _show_as_on_the_page(form: Field, snapshot: Snapshot) -> None:
    """Give the arguments' fields the order, the labels and the room for code that they have where they are read."""
    arguments = {field_name("args", [each.name]): each for each in arguments_of(snapshot.proposal, snapshot.display)}
    for part in form.children:
        if argument := arguments.get(part.name):
            if argument.label != label(argument.name):
                part.label = f"{argument.label} ({argument.currency})" if argument.currency else argument.label
            part.is_code = argument.kind in CODE_KINDS
            if part.kind is FieldKind.TEXT and (part.is_code or argument.kind is Kind.EMAIL_BODY):
                part.kind = FieldKind.LONG_TEXT
    if declared := [field_name("args", [name]) for name in snapshot.display.arguments]:
        form.children.sort(key=lambda part: declared.index(part.name) if part.name in declared else len(declared))


class DecisionForm:
    def __init__(
        self, review: Review, data: FormData | None, *, snapshot: Snapshot | None = None, beside: int = 0
    ) -> None:
        """`snapshot` is the version that the form was made from, if that is not the review's present one.

        `beside` counts the other calls on its page.
        """
        self._beside = beside
        self._review = review
        self._data = data
        self._snapshot = snapshot = snapshot or review.current
        self.proposal = snapshot.proposal
        self.errors: dict[str, str] = {}
        self.entered = {name: texts[-1].replace("\r\n", "\n") for name, texts in (data or {}).items() if texts}
        self._standing = snapshot.standing if snapshot.standing and snapshot.standing.type == "respond" else None
        if self._standing and data is None:  # Agreeing with a response means giving the very same one.
            response = self._standing.response
            self.entered = {"message.respond": as_text(response), "format": "" if isinstance(response, str) else "json"}
        self.is_question = self.proposal.own_decisions == (DecisionType.RESPOND,)
        # Nothing is preselected, unless a response is all that the agent can take.
        self.type = self.entered.get("type", DecisionType.RESPOND.value if self.is_question else "")

    @property
    def may_edit_amount(self) -> bool:
        amount = self.proposal.amount
        editable = (self.proposal.edit_schema or {}).get("properties", ())
        argument = amount.argument if amount else None
        return DecisionType.EDIT in self.proposal.allowed and (argument or "").partition(".")[0] in editable

    @property
    def responds_for_a_tool(self) -> bool:
        """Whether a response would take the place of the result of a tool that could have run."""
        return self.proposal.why == TOOL_NEEDS_APPROVAL

    def _consequence(self, kind: DecisionType) -> str:
        review = self._review
        standing = self._snapshot.standing
        if review.agent.stage == Stage.SHADOW:
            return "The agent is in shadow. Your decision is recorded, and nothing is carried out."
        own = self.proposal.consequences.get(kind, _CONSEQUENCES[kind])
        if kind is DecisionType.RESPOND and self.responds_for_a_tool:
            own = IN_PLACE_OF_A_RESULT  # A review from an earlier release has other words.
        if kind is DecisionType.APPROVE and self._snapshot.edit_message is not None:
            own = "The agent carries this out as edited."  # Its own sentence may quote the old values.
        if kind is DecisionType.REJECT or review.approvals_needed == 1:
            return own
        joins = kind is (DecisionType.RESPOND if standing and standing.type == "respond" else DecisionType.APPROVE)
        more = review.approvals_needed - 1 - (len(review.approvers) if joins else 0)
        if not more and kind is DecisionType.RESPOND:
            return f"{own} If you change the response, the count starts again."
        if not more:
            return own
        restarts = "It starts the count again. " if review.approvers and not joins else ""
        others = "someone else agrees" if more == 1 else f"{more} more people agree"
        return f"{restarts}Nothing is sent until {others}. Then: {own}"

    @property
    def checks(self) -> list[CheckRow]:
        names = ((check, f"checklist.{check.id}") for check in self._snapshot.checklist)
        return [CheckRow(check, self.entered.get(name, ""), self.errors.get(name, "")) for check, name in names]

    @cached_property
    def edit(self) -> Field | None:
        action = self.proposal.action
        schema = self.proposal.edit_schema
        if DecisionType.EDIT not in self.proposal.allowed or action is None or schema is None:
            return None
        args = action.args
        form = build_form(schema, name="args", title="Arguments", initial=args, data=self._data, beside=self._beside)
        _show_as_on_the_page(form, self._snapshot)
        return form

    @cached_property
    def answer(self) -> Field | None:
        """The fields of a response that is anything other than free text."""
        schema = self.proposal.response_schema
        if DecisionType.RESPOND not in self.proposal.allowed or schema is None:
            return None
        initial = self._standing.response if self._standing else MISSING
        form = build_form(schema, name="value", title="Your response", initial=initial, data=self._data)
        return None if form.kind in (FieldKind.TEXT, FieldKind.LONG_TEXT) else form

    @property
    def saved_replies(self) -> list[str]:
        """The team's, and the one in the draft even if a manager has since taken it away."""
        return list(filter(None, dict.fromkeys([*self._review.team.saved_replies, self.entered.get("reply.reject")])))

    @property
    def suggestions(self) -> list[str]:
        return [as_text(example) for example in (self.proposal.response_schema or {}).get("examples", ())]

    def preview(self) -> tuple[list[ValueChange], list[str]]:
        """The edit so far, as it would be read: its changes, or else its faults."""
        if self.edit is None or self._data is None:
            return [], []
        if faults := self.edit.faults():
            return [], list(faults.values())
        args, faults = check_edit(self.edit.value, self.proposal)
        changes = edit_changes(self.proposal, args)
        return ([], list(faults.values())) if faults and changes else (changes, [])

    def submission(self) -> Submission:
        """Read the form as a submission. Raises Invalid with every fault, not only those of reading it."""
        if self.type not in self.proposal.allowed:
            raise Invalid.at("type", "Choose a decision.")
        kind = DecisionType(self.type)
        faults: dict[str, str] = {}
        fields: JsonObject = {
            "type": kind,
            "checklist": {row.check.id: row.answer for row in self.checks if row.answer},
        }
        if kind is DecisionType.RESPOND:
            fields |= self._response(faults)
        else:
            words = (self.entered.get(f"{name}.{kind}", "").strip() for name in ("reply", "message"))
            fields["message"] = "\n".join(filter(None, words))
            fields["reason"] = self.entered.get(f"reason.{kind}", "")
        if kind is DecisionType.EDIT and self.edit:
            fields["args"] = self.edit.value
            faults = self.edit.faults()
        submission = Submission.model_validate(fields)
        if faults:
            try:
                check_submission(submission, self._snapshot)
            except Invalid as error:
                faults = {name: text for name, text in error.fields.items() if name not in ("args", "value")} | faults
            raise Invalid(fields=faults)
        return submission

    def _response(self, faults: dict[str, str]) -> JsonObject:
        if self.answer:
            faults |= self.answer.faults()
            if self.answer.value is MISSING:
                faults.setdefault("value", "Give your response.")
            return {"has_value": True, "value": None if self.answer.value is MISSING else self.answer.value}
        text = self.entered.get("suggestion") or self.entered.get("message.respond", "").strip()
        if self.entered.get("format") != "json" or not text:
            if self.proposal.response_schema is None and text[:1] in ("{", "[") and _is_json(text):
                faults["message"] = "This looks like JSON. Tick “Send it as JSON”, or the agent would get it as text."
            return {"message": text}
        try:
            return {"has_value": True, "value": parse_json(text)}
        except ValueError as error:
            faults["message"] = f"Your response is not valid JSON: {error}."
            return {"message": text}

    def show(self, faults: dict[str, str]) -> None:
        """Attach each fault to the nearest field that the page has."""
        forms = [form for form in (self.edit, self.answer) if form]
        unreadable = {name for form in forms for name in form.faults()}
        fields = {place: part for form in forms for place, part in form.by_place(form.name)}
        for name, text in faults.items():
            if name in unreadable:  # Its field has the message already.
                self.errors[name] = text
                continue
            while name.startswith(("args.", "value.")) and name not in fields:
                name = name.rpartition(".")[0]
            if name in fields:
                fields[name].error = text
                name = fields[name].name
            elif name in ("message", "reason", "value"):
                name = f"{'reason' if name == 'reason' else 'message'}.{self.type}"
            self.errors[name] = text

    @property
    def panels(self) -> list[Panel]:
        return [
            Panel(
                type=kind.value,
                key=_KEYS[kind],
                consequence=self._consequence(kind),
                releases=kind in (DecisionType.APPROVE, DecisionType.RESPOND),
                goes_on_regardless=kind is DecisionType.RESPOND and self.proposal.response_schema is None,
                message=self.entered.get(f"message.{kind}", ""),
                reply=self.entered.get(f"reply.{kind}", ""),
                reason=self.entered.get(f"reason.{kind}", ""),
                error=self.errors.get(f"message.{kind}", ""),
            )
            for kind in self.proposal.allowed
        ]


class RejectionForm(DecisionForm):
    """The form of a review that can only be rejected just now, so that an edit is shut off like an approval."""

    @cached_property
    def edit(self) -> None:
        return None

    @property
    def panels(self) -> list[Panel]:
        return [replace(panel, releases=panel.type != DecisionType.REJECT) for panel in super().panels]
