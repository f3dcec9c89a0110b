"""Routes for receipts."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ..domain.roles import AUDITORS
from ..domain.values import JsonObject
from ..ledger.format import receipt_hash
from ..models import Receipt, ReceiptKind
from ..queries.access import receipts_for
from ..queries.paging import page_of
from .base import Endpoint, Paging, Shape, documented, list_of

_KINDS = [kind.value for kind in ReceiptKind]


class ReceiptQuery(Paging):
    thread = serializers.UUIDField(required=False)
    review = serializers.UUIDField(required=False)
    kind = serializers.ChoiceField(_KINDS, required=False)


class ReceiptReply(Shape):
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
        "body": body.decode(),
    }


class Receipts(Endpoint):
    roles = AUDITORS

    @documented("List receipts, oldest first", {200: list_of(ReceiptReply)}, parameters=[ReceiptQuery])
    def get(self, request: Request) -> Response:
        given = self.query(ReceiptQuery)
        cursor, limit = given.pop("cursor", ""), given.pop("limit")
        page = page_of(receipts_for(self.person).filter(**given), ["sequence"], cursor=cursor, size=limit)
        return self.listing([_show(receipt) for receipt in page.rows], page.next_cursor)
