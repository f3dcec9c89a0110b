"""What a load balancer and Prometheus ask. They call a process by its own address, so over HTTP and under any name."""

import hmac

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ..web.middleware import Handler
from .queries.heartbeats import living
from .queries.metrics import Metrics
from .queries.projects import runner_faults, runner_incidents
from .queries.storage import database_has_room


def _text(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain; charset=utf-8", status=status)


def _health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return _text("ok")


def _readiness(request: HttpRequest) -> HttpResponse:
    parts = {"database": True, "storage": database_has_room()}
    parts |= {part.value: count > 0 for part, count in living().items()}
    faults = runner_faults()
    parts["runners"] = not faults
    notes = [*faults, *runner_incidents()]
    return JsonResponse(parts | ({"notes": notes} if notes else {}), status=200 if all(parts.values()) else 503)


def _metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.MEREHAVEN_METRICS_TOKEN):
        return _text("Metrics are off. Set MEREHAVEN_METRICS_TOKEN.", 404)
    if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()):
        reply = _text("Send the header “Authorization: Bearer” with MEREHAVEN_METRICS_TOKEN.", 401)
        reply["WWW-Authenticate"] = "Bearer"
        return reply
    return HttpResponse(generate_latest(Metrics(timezone.now())), content_type=CONTENT_TYPE_PLAIN_0_0_4)


_VIEWS = {"/healthz": _health, "/readyz": _readiness, "/metrics": _metrics}


def monitors(get_response: Handler) -> Handler:
    """Middleware that answers these paths ahead of the redirect to HTTPS, the host check and the request log."""

    def respond(request: HttpRequest) -> HttpResponse:
        if (view := _VIEWS.get(request.path)) is None:
            return get_response(request)
        try:
            reply = view(request) if request.method in ("GET", "HEAD") else HttpResponseNotAllowed(["GET", "HEAD"])
        except (OperationalError, InterfaceError):
            reply = JsonResponse({"database": False}, status=503)
        reply["Cache-Control"] = "no-store"
        return reply

    return respond
