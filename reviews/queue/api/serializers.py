"""A review as the API shows it."""

from collections.abc import Sequence

from django.db.models import F, Prefetch, QuerySet
from rest_framework import serializers

from ...api.base import AnyJSON, Serializer
from ...domain.files import Attachment
from ...domain.proposals import DecisionType
from ...domain.roles import Role
from ...domain.urgency import Priority, Risk
from ...domain.values import JsonObject
from ...models import Decision, PauseStatus, Person, Review, ReviewStatus
from ...models.probe import Score
from ...oversight.blind_review import without_proposal

DECISION_TYPES = [kind.value for kind in DecisionType]


class ActionShape(Serializer):
    name = serializers.CharField()
    args = serializers.DictField()


class CheckShape(Serializer):
    id = serializers.CharField()
    text = serializers.CharField()
    allows_na = serializers.BooleanField()


class AmountShape(Serializer):
    value = serializers.CharField()
    currency = serializers.CharField()


class AttachmentShape(Serializer):
    name = serializers.CharField()
    media_type = serializers.CharField()
    size = serializers.IntegerField()
    digest = serializers.CharField(help_text="Its SHA-256. A text holds <attachment:DIGEST> in the file’s place.")
    url = serializers.CharField(allow_null=True, help_text="Gives its bytes. Null if they were not kept.")
    fault = serializers.CharField(help_text="Why they were not kept.")


class PlantShape(Serializer):
    place = serializers.CharField()
    before = AnyJSON()
    after = AnyJSON()
    argument = serializers.CharField()
    check = serializers.CharField()
    explanation = serializers.CharField()


class ProbeShape(Serializer):
    score = serializers.ChoiceField([score.value for score in Score])
    planted = PlantShape(allow_null=True, help_text="Null if the probe was sound.")


_RESTORED = "The time of the backup that its thread was restored from. The action may have been done since."
_REVEALED = "Null for a real review, and for a probe until it has ended."


class DecisionReply(Serializer):
    id = serializers.UUIDField()
    review = serializers.UUIDField()
    thread = serializers.UUIDField(allow_null=True)
    type = serializers.ChoiceField(DECISION_TYPES)
    by = serializers.CharField(allow_null=True)
    at = serializers.DateTimeField()
    receipt = serializers.UUIDField()
    final = serializers.BooleanField(help_text="False while more people must agree.")
    probe = ProbeShape(allow_null=True, help_text=_REVEALED)


class ReviewReply(Serializer):
    id = serializers.UUIDField()
    reference = serializers.CharField()
    agent = serializers.CharField()
    thread = serializers.UUIDField(allow_null=True, help_text="Null for a reviewer until they have decided.")
    status = serializers.ChoiceField([status.value for status in ReviewStatus])
    team = serializers.CharField()
    assignee = serializers.CharField(allow_null=True)
    escalated = serializers.BooleanField()
    priority = serializers.ChoiceField([priority.name.lower() for priority in Priority])
    version = serializers.IntegerField(help_text="It rises with each edit or response that starts the count again.")
    approvals = serializers.IntegerField()
    approvals_needed = serializers.IntegerField()
    standing = AnyJSON(allow_null=True, help_text="Someone’s edit or response, which waits for others to agree.")
    title = serializers.CharField()
    subject = serializers.CharField()
    why = serializers.CharField()
    risk = serializers.ChoiceField([risk.name.lower() for risk in Risk])
    amount = AmountShape(allow_null=True)
    question = serializers.CharField(allow_null=True)
    action = ActionShape(allow_null=True)
    allowed = serializers.ListField(child=serializers.ChoiceField(DECISION_TYPES))
    edit_schema = AnyJSON(allow_null=True)
    response_schema = AnyJSON(allow_null=True)
    reasons = serializers.ListField(child=serializers.CharField())
    checklist = CheckShape(many=True)
    evidence = serializers.ListField(child=serializers.DictField())
    conversation = serializers.ListField(child=serializers.DictField())
    attachments = AttachmentShape(many=True)
    marks = serializers.ListField(child=serializers.DictField(), help_text="Where each argument’s value came from.")
    fault = serializers.CharField(help_text="Why the payload could not be read, if it could not.")
    caveats = serializers.ListField(child=serializers.CharField(), help_text="What Merehaven cannot check.")
    restored_from = serializers.DateTimeField(allow_null=True, help_text=_RESTORED)
    replaces = serializers.UUIDField(allow_null=True)
    due_at = serializers.DateTimeField()
    decision = DecisionReply(allow_null=True)
    delivery = serializers.ChoiceField([status.value for status in PauseStatus], allow_null=True)
    blind = serializers.BooleanField(help_text="True while the proposal is hidden, until you record your own view.")
    probe = ProbeShape(allow_null=True, help_text=_REVEALED)


class ClaimShape(Serializer):
    token = serializers.UUIDField()
    expires_at = serializers.DateTimeField()


class ClaimedReview(ReviewReply):
    claim = ClaimShape()


def for_showing(rows: QuerySet[Review]) -> QuerySet[Review]:
    decisions = Prefetch("decisions", Decision.objects.select_related("person"))
    rows = rows.select_related("agent", "team", "assignee", "pause").defer("pause__payload")
    return rows.annotate(restored_from=F("pause__thread__restored_from")).prefetch_related(decisions)


def show_review(review: Review, viewer: Person, *, is_blind: bool = False) -> JsonObject:
    """A review from `for_showing`, as the API's JSON."""
    restored_from = review.restored_from  # type: ignore[attr-defined]
    review = without_proposal(review) if is_blind else review
    snapshot = review.current
    decisions = list(review.decisions.all())
    proposal = snapshot.proposal.as_json()
    final = next((decision for decision in decisions if decision.is_final), None)
    amount = proposal["amount"]
    return {
        "id": review.pk,
        "reference": str(review),
        "agent": review.agent.name,
        "thread": _thread(review, viewer, decisions),
        "status": review.status,
        "team": review.team.name,
        "assignee": review.assignee.username if review.assignee else None,
        "escalated": review.escalated_at is not None,
        "priority": Priority(review.priority).name.lower(),
        "version": review.round,
        "approvals": len(review.approvers),
        "approvals_needed": review.approvals_needed,
        "standing": snapshot.standing.as_json() if snapshot.standing and not final else None,
        "title": review.title,
        "subject": review.subject,
        "why": review.why,
        "risk": Risk(review.risk).name.lower(),
        "amount": amount and {"value": amount["value"], "currency": amount["currency"]},
        **{key: proposal[key] for key in ("question", "action", "allowed", "evidence", "fault", "caveats")},
        "restored_from": restored_from,
        "edit_schema": proposal["edit_schema"] if "edit" in proposal["allowed"] else None,
        "response_schema": proposal["response_schema"] if "respond" in proposal["allowed"] else None,
        "reasons": snapshot.reasons,
        "checklist": [check.as_json() for check in snapshot.checklist],
        "conversation": [message.as_json() for message in snapshot.conversation],
        "attachments": [_attachment(review, each) for each in snapshot.attachments],
        "marks": [mark.as_json() for mark in snapshot.marks],
        "replaces": review.replaces_id,
        "due_at": review.due_at,
        "decision": show_decision(final, viewer) if final else None,
        "delivery": review.pause.status if final and review.pause else None,
        "blind": is_blind,
        "probe": _revealed(review),
    }


def _attachment(review: Review, file: Attachment) -> JsonObject:
    url = None if file.fault else f"/api/v1/reviews/{review.pk}/attachments/{file.digest}/"
    return file.model_dump(exclude={"origin"}) | {"url": url}


def _revealed(review: Review) -> JsonObject | None:
    if not review.is_probe or review.status == ReviewStatus.OPEN:
        return None
    return {"score": review.probe.score, "planted": review.probe.plant and review.probe.plant.as_json()}


def _thread(review: Review, viewer: Person, decisions: Sequence[Decision]) -> object:
    may_know = viewer.role != Role.REVIEWER or any(decision.person_id == viewer.pk for decision in decisions)
    return review.pause.thread_id if review.pause and may_know else None


def show_decision(decision: Decision, viewer: Person) -> JsonObject:
    return {
        "id": decision.pk,
        "review": decision.review_id,
        "thread": _thread(decision.review, viewer, [decision]),
        "type": decision.type,
        "by": decision.person.username if decision.person else None,
        "at": decision.decided_at,
        "receipt": decision.receipt_id,
        "final": decision.is_final,
        "probe": _revealed(decision.review),
    }
