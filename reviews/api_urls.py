"""Every route under /api/v1/."""

from django.urls import path
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView

from .attachments import api as attachments
from .audit import api as receipts
from .controls import api as controls
from .quality import api as overrides
from .queue.api import reviews
from .threads.api import requests, threads

_FORMATS = [OpenApiJsonRenderer2, OpenApiJsonRenderer, OpenApiYamlRenderer]

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(renderer_classes=_FORMATS)),
    path("threads/", threads.Threads.as_view()),
    path("threads/<uuid:id>/", threads.ThreadDetail.as_view()),
    path("threads/<uuid:id>/input/", threads.ThreadInput.as_view()),
    path("threads/<uuid:id>/events/", threads.ThreadEvents.as_view()),
    path("threads/<uuid:id>/cancel/", threads.CancelThread.as_view()),
    path("requests/", requests.Requests.as_view()),
    path("requests/<uuid:id>/", requests.RequestDetail.as_view()),
    path("requests/<uuid:id>/take/", requests.Take.as_view()),
    path("requests/<uuid:id>/withdraw/", requests.Withdraw.as_view()),
    path("requests/<uuid:id>/reports/", requests.Reports.as_view()),
    path("reviews/", reviews.Reviews.as_view()),
    path("reviews/claim-next/", reviews.ClaimNext.as_view()),
    path("reviews/<uuid:id>/", reviews.ReviewDetail.as_view()),
    path("reviews/<uuid:id>/claim/", reviews.ClaimOne.as_view()),
    path("reviews/<uuid:id>/decision/", reviews.Decide.as_view()),
    path("reviews/<uuid:id>/release/", reviews.ReleaseClaim.as_view()),
    path("reviews/<uuid:id>/escalate/", reviews.Escalate.as_view()),
    path("reviews/<uuid:id>/reassign/", reviews.Reassign.as_view()),
    path("reviews/<uuid:id>/hand-over/", reviews.Hand.as_view()),
    path("reviews/<uuid:id>/stand-down/", reviews.StandDown.as_view()),
    path("reviews/<uuid:id>/comments/", reviews.Comment.as_view()),
    path("reviews/<uuid:id>/view/", reviews.RecordView.as_view()),
    path("reviews/<uuid:id>/attachments/<slug:digest>/", attachments.AttachmentContent.as_view()),
    path("overrides/", overrides.Overrides.as_view()),
    path("stops/", controls.Stops.as_view()),
    path("stops/<uuid:id>/lift/", controls.Lift.as_view()),
    path("receipts/", receipts.Receipts.as_view()),
    path("audit-pack/", receipts.AuditPack.as_view()),
    path("tree-head/", receipts.LatestHead.as_view()),
]
