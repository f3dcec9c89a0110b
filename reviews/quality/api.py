"""The route for exporting people's corrections."""

from django.http import StreamingHttpResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request

from ..api.base import DownloadEndpoint, Serializer, documented
from ..audit.export import JSON_LINES, export_overrides
from ..core.lookups import find_agent
from ..domain.roles import AUDITORS, MANAGERS


class OverrideQuery(Serializer):
    agent = serializers.CharField(required=False, max_length=200)
    start = serializers.DateTimeField(required=False, help_text="Only those decided from then on.")
    approvals = serializers.BooleanField(default=False, help_text="Add what people approved unchanged.")
    free_text = serializers.BooleanField(default=False, help_text="Include free text, in which names may be unmasked.")


class Overrides(DownloadEndpoint):
    roles = MANAGERS | AUDITORS

    @documented("Export edits and rejections", {(200, JSON_LINES): OpenApiTypes.BINARY}, parameters=[OverrideQuery])
    def get(self, request: Request) -> StreamingHttpResponse:
        given = self.query(OverrideQuery)
        download = export_overrides(
            agent=find_agent(given["agent"]) if "agent" in given else None,
            start=given.get("start"),
            with_approvals=given["approvals"],
            with_free_text=given["free_text"],
            by=self.person,
            now=timezone.now(),
        )
        return StreamingHttpResponse(download.chunks, headers=download.headers)
