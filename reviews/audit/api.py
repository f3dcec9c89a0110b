"""Routes for receipts, audit packs and the tree head."""

from django.http import StreamingHttpResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ..api.base import DownloadEndpoint, Endpoint, Paging, Serializer, documented, list_of
from ..core.paging import page_of
from ..core.receipt_format import receipt_hash
from ..domain.errors import Invalid
from ..domain.proposals import DecisionType
from ..domain.roles import AUDITORS
from ..domain.values import JsonObject
from ..models import Receipt, ReceiptKind
from . import searches
from .export import export_pack
from .log.notes import to_base64
from .log.tree import consistency_proofs
from .queries.receipts import found_by
from .seal import check_since, hand_out_head
from .searches import Incident, Search

_KINDS = [kind.value for kind in ReceiptKind]


def _number(help_text: str, *, least: int = 1, most: int = searches.MAX_NUMBER) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=least, max_value=most, help_text=help_text)


class SearchQuery(Serializer):
    thread = serializers.UUIDField(required=False)
    review = serializers.UUIDField(required=False)
    kind = serializers.ChoiceField([*_KINDS, *searches.KIND_GROUPS], required=False)
    start = serializers.DateTimeField(required=False)
    end = serializers.DateTimeField(required=False, help_text="The first moment that is left out.")
    agent = serializers.CharField(required=False, max_length=200)
    reviewer = serializers.CharField(required=False, max_length=150)
    decision = serializers.ChoiceField([kind.value for kind in DecisionType], required=False)
    outcome = serializers.ChoiceField(list(searches.OUTCOMES), required=False)
    customer = serializers.CharField(required=False, max_length=200)
    min_amount = serializers.DecimalField(30, 6, required=False)
    max_amount = serializers.DecimalField(30, 6, required=False)
    currency = serializers.RegexField(r"^[A-Za-z]{3}$", required=False)
    policy = _number("A policy’s version.")
    upto = _number("Only the log’s first so many receipts.", least=0)
    sample = _number("Draw this many at random. Needs `seed` and `upto`.", most=searches.MAX_SAMPLE)
    seed = serializers.CharField(required=False, max_length=60)


class ReceiptQuery(SearchQuery, Paging):
    pass


class HeadQuery(Serializer):
    since = _number("The size of an earlier tree head, to prove that the log follows from it.")


class PackQuery(SearchQuery, HeadQuery):
    title = serializers.CharField(required=False, max_length=200, help_text="Makes it an incident’s pack.")
    note = serializers.CharField(required=False, max_length=2000)
    everything = serializers.BooleanField(default=False, help_text="The whole log, in place of any filter.")


class HeadReply(Serializer):
    size = serializers.IntegerField()
    note = serializers.CharField(help_text="The signed head, as a C2SP checkpoint.")
    proof = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="From `since`, in base64.")


class ReceiptReply(Serializer):
    id = serializers.UUIDField()
    kind = serializers.ChoiceField(_KINDS)
    thread = serializers.UUIDField(allow_null=True)
    review = serializers.UUIDField(allow_null=True)
    actor = serializers.CharField(help_text="An account’s name, or else the actor’s type.")
    actor_type = serializers.CharField()
    at = serializers.DateTimeField()
    details = serializers.DictField(allow_null=True, help_text="Null once erased.")
    hash = serializers.CharField()
    body = serializers.CharField(help_text="The receipt itself, in RFC 8785 form.")


def _show(receipt: Receipt) -> JsonObject:
    body = bytes(receipt.body)
    return {
        "id": receipt.pk,
        "kind": receipt.kind,
        "thread": receipt.thread_id,
        "review": receipt.review_id,
        "actor": receipt.actor_name,
        "actor_type": receipt.actor_type,
        "at": receipt.at,
        "details": receipt.content,
        "hash": receipt_hash(body).hex(),
        "body": body.decode(errors="replace"),
    }


class Receipts(Endpoint):
    roles = AUDITORS

    @documented("List receipts, oldest first", {200: list_of(ReceiptReply)}, parameters=[ReceiptQuery])
    def get(self, request: Request) -> Response:
        given = self.query(ReceiptQuery)
        cursor = given.pop("cursor", "")
        limit = given.pop("limit")
        page = page_of(found_by(Search(**given), self.person), ["sequence"], cursor=cursor, size=limit)
        return self.listing([_show(receipt) for receipt in page.rows], page.next_cursor)


class AuditPack(DownloadEndpoint):
    roles = AUDITORS

    @documented("Export an audit pack", {(200, "application/zip"): OpenApiTypes.BINARY}, parameters=[PackQuery])
    def get(self, request: Request) -> StreamingHttpResponse:
        given = self.query(PackQuery)
        since = given.pop("since", None)
        title = given.pop("title", "")
        note = given.pop("note", "")
        # An empty `thread=`, from a variable that was not set, must not export every customer's data.
        if given.pop("everything") == bool(given):
            raise Invalid("Give “thread” or another filter, or else “everything=true” alone for the whole log.")
        incident = Incident(title=title, note=note) if title or note else None
        pack = export_pack(search=Search(**given), incident=incident, since=since, by=self.person, now=timezone.now())
        return StreamingHttpResponse(pack.chunks, headers=pack.headers)


class LatestHead(Endpoint):
    roles = AUDITORS

    @documented("Seal the log and give its tree head", {200: HeadReply}, parameters=[HeadQuery])
    def get(self, request: Request) -> Response:
        since = self.query(HeadQuery).get("since")
        head = hand_out_head(by=self.person, now=timezone.now())
        check_since(since, head)
        proof = since and [to_base64(sibling) for sibling in consistency_proofs([since], head.size)[since]]
        return Response({"size": head.size, "note": head.note, "proof": proof})
