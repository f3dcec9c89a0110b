"""Routes for reviews."""

from uuid import UUID

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ...api.base import AnyJSON, Endpoint, Note, Paging, Serializer, Text, documented, list_of
from ...core.access import get_visible, reviews_and_probes_for
from ...core.lookups import find_person
from ...core.paging import page_of
from ...domain.decisions import Submission
from ...domain.errors import Invalid
from ...domain.roles import DECIDERS, MANAGERS, STAFF
from ...domain.values import JsonObject, require_exact
from ...domain.words import shorten
from ...models import QUEUE_ORDER, Claim, Person, Review, ReviewStatus, Team
from ...models.blind_view import View
from ...oversight.blind_review import is_blind, record_own_view
from .. import assign, claim, discuss
from ..decide import decide
from ..queries.queue import QueueFilter, queue
from .serializers import (
    DECISION_TYPES,
    ClaimedReview,
    DecisionReply,
    ReviewReply,
    for_showing,
    show_decision,
    show_review,
)


class ReviewQuery(Paging):
    # Each field sets the one of its name in `QueueFilter` (queries/queue.py), which says how to add a filter.
    status = serializers.ChoiceField([status.value for status in ReviewStatus], required=False)
    agent = serializers.CharField(required=False)
    thread = serializers.UUIDField(required=False)
    search = serializers.CharField(required=False, max_length=200)


class UnderClaim(Serializer):
    claim = Text(max_length=100, help_text="The claim’s token.")
    message = Text(default="", allow_blank=True, allow_null=True)

    def validate_claim(self, token: str) -> UUID:
        """Read the token as a UUID. A malformed one matches no claim, like any other wrong token."""
        try:
            return UUID(token)
        except ValueError:
            return UUID(int=0)

    def validate_message(self, message: str | None) -> str:
        return message or ""


class Release(UnderClaim):
    skip = serializers.BooleanField(default=False, help_text="Have “claim next” pass over it for an hour.")


class NewDecision(UnderClaim):
    type = serializers.ChoiceField(DECISION_TYPES)
    checklist = serializers.DictField(child=serializers.ChoiceField(["yes", "no", "na"]), default=dict)
    args = serializers.DictField(required=False, allow_null=True, help_text="For an edit: all of the arguments.")
    value = AnyJSON(required=False, allow_null=True, help_text="For a response that is not plain text.")
    reason = Text(required=False, allow_blank=True, allow_null=True)
    version = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=1,
        help_text="The review’s “version” as you read it. Leave it out if you read the claim’s reply.",
    )


class HandOver(UnderClaim):
    person = Text()


class Reassignment(Note):
    person = Text(required=False)
    team = Text(required=False)


class OwnView(UnderClaim):
    view = serializers.ChoiceField([view.value for view in View])
    amount = Text(default="", allow_blank=True, max_length=100, help_text="How much you would grant, if you can say.")


def _shown(review: Review, viewer: Person) -> JsonObject:
    return show_review(review, viewer, is_blind=is_blind(review, viewer))


class ReviewEndpoint(Endpoint):
    roles = DECIDERS

    def review(self, review_id: UUID, held: Claim | None = None) -> Response:
        # Not scoped again: a manager who has just moved it to another team still gets their reply.
        shown = _shown(get_visible(for_showing(Review.objects.defer("search")), review_id), self.person)
        if held:
            shown["claim"] = {"token": held.token, "expires_at": held.expires_at}
        return Response(shown)


class Reviews(Endpoint):
    roles = STAFF

    @documented(
        "List reviews in queue order",
        {200: list_of(ReviewReply)},
        parameters=[ReviewQuery],
        operation_id="reviews_list",
    )
    def get(self, request: Request) -> Response:
        given = self.query(ReviewQuery)
        cursor = given.pop("cursor", "")
        limit = given.pop("limit")
        rows = queue(self.person, QueueFilter(status=given.pop("status", None), **given))
        page = page_of(for_showing(rows), QUEUE_ORDER, cursor=cursor, size=limit)
        return self.listing([show_review(review, self.person) for review in page.rows], page.next_cursor)


class ReviewDetail(Endpoint):
    roles = STAFF

    @documented("Read a review", {200: ReviewReply})
    def get(self, request: Request, id: UUID) -> Response:
        return Response(_shown(get_visible(for_showing(reviews_and_probes_for(self.person)), id), self.person))


class ClaimNext(ReviewEndpoint):
    @documented("Claim the top review that you may decide", {200: ClaimedReview, 204: None}, request=None)
    def post(self, request: Request) -> Response:
        held = claim.claim_next(by=self.person, now=timezone.now())
        return self.review(held.review_id, held) if held else Response(status=204)


class ClaimOne(ReviewEndpoint):
    @documented("Claim a review, or renew your claim", {200: ClaimedReview}, request=None)
    def post(self, request: Request, id: UUID) -> Response:
        return self.review(id, claim.claim(review_id=id, by=self.person, now=timezone.now()))


class RecordView(ReviewEndpoint):
    @documented("Record your own view of a blind review, and see its proposal", {200: ClaimedReview}, request=OwnView)
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(OwnView)
        token = body.pop("claim")
        view = View(body.pop("view"))
        held = record_own_view(review_id=id, token=token, view=view, **body, by=self.person, now=timezone.now())
        return self.review(id, held)


class Decide(ReviewEndpoint):
    @documented(
        "Decide; the same request again gets 200",
        {201: DecisionReply, 200: DecisionReply},
        request=NewDecision,
    )
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(NewDecision)
        version = body.pop("version", None)
        # Clients that send every field say "no value" with null. Null is an answer only when it stands alone.
        has_value = "value" in body and (
            body["value"] is not None or (body["type"] == "respond" and not body["message"])
        )
        fields = body | {"has_value": has_value, "reason": body.get("reason") or ""}
        for name in ("args", "checklist"):
            require_exact(fields.get(name), field=name)
        submission = Submission.model_validate(fields)
        decision, is_new = decide(
            review_id=id,
            token=body["claim"],
            submission=submission,
            version=version,
            by=self.person,
            now=timezone.now(),
        )
        return Response(show_decision(decision, self.person), status=201 if is_new else 200)


class ReleaseClaim(ReviewEndpoint):
    @documented("Put a claimed review back in the queue", {200: ReviewReply}, request=Release)
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(Release)
        token = body.pop("claim")
        claim.release(review_id=id, token=token, **body, by=self.person, now=timezone.now())
        return self.review(id)


class Escalate(ReviewEndpoint):
    @documented("Leave a claimed review to the team’s managers", {200: ReviewReply}, request=UnderClaim)
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(UnderClaim)
        assign.escalate(review_id=id, token=body["claim"], message=body["message"], by=self.person, now=timezone.now())
        return self.review(id)


class Hand(ReviewEndpoint):
    @documented("Hand a claimed review to a colleague, with a note", {200: ReviewReply}, request=HandOver)
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(HandOver)
        to = find_person(body["person"], field="person")
        assign.hand_over(
            review_id=id, token=body["claim"], to=to, message=body["message"], by=self.person, now=timezone.now()
        )
        return self.review(id)


class StandDown(ReviewEndpoint):
    @documented("Stand down for a conflict of interest", {200: ReviewReply}, request=Note)
    def post(self, request: Request, id: UUID) -> Response:
        assign.stand_down(review_id=id, message=self.body(Note)["message"], by=self.person, now=timezone.now())
        return self.review(id)


class Comment(ReviewEndpoint):
    @documented("Comment on a review", {200: ReviewReply}, request=Note)
    def post(self, request: Request, id: UUID) -> Response:
        discuss.comment(review_id=id, message=self.body(Note)["message"], by=self.person, now=timezone.now())
        return self.review(id)


class Reassign(ReviewEndpoint):
    roles = MANAGERS

    @documented("Give a review to a person or a team", {200: ReviewReply}, request=Reassignment)
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(Reassignment)
        assign.reassign(review_id=id, to=_recipient(body), message=body["message"], by=self.person, now=timezone.now())
        return self.review(id)


def _recipient(body: dict[str, str]) -> Person | Team:
    if ("person" in body) == ("team" in body):
        raise Invalid("Give either “person” or “team”.")
    if "person" in body:
        return find_person(body["person"], field="person")
    team = Team.objects.filter(name__iexact=body["team"]).first()
    if team is None:
        raise Invalid.at("team", f"There is no team “{shorten(body['team'], 60)}”.")
    return team
