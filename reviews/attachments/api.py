"""The route that gives an attachment's bytes."""

from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from ..api.base import DownloadEndpoint, documented
from ..domain.roles import STAFF
from .views import original


class AttachmentContent(DownloadEndpoint):
    roles = STAFF

    @documented("Download one of a review’s attachments", {(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID, digest: str) -> HttpResponse:
        return original(self.person, id, digest)
