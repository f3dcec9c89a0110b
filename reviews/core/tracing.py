"""Optional OpenTelemetry spans. They hold names, ids and counts: never a message, an argument or an error's text."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from structlog.contextvars import bind_contextvars, get_contextvars

if TYPE_CHECKING:
    from opentelemetry import trace

_HEADER = "traceparent"


@cache
def _tracer_for(url: str) -> "trace.Tracer":
    """Make a tracer with a provider of our own, so that a hosted graph is free to set the global one."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": "merehaven"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=3)))
    return provider.get_tracer("merehaven")


def tracer() -> "trace.Tracer | None":
    return _tracer_for(settings.MEREHAVEN_TRACES_URL) if settings.MEREHAVEN_TRACES_URL else None


def mark_failed(failed: "trace.Span", error_type: str) -> None:
    from opentelemetry.trace import StatusCode

    failed.set_status(StatusCode.ERROR)
    failed.set_attribute("error.type", error_type)


@dataclass(frozen=True)
class Span:
    _real: "trace.Span | None" = None

    def describe(self, name: str, attributes: Mapping[str, str | int]) -> None:
        if self._real:
            self._real.update_name(name)
            self._real.set_attributes(attributes)


@contextmanager
def span(name: str, kind: str, *, parent: Mapping[str, str]) -> Iterator[Span]:
    """Open a span under the request or message whose headers are `parent`. It gets the log's ids when it ends."""
    if (ours := tracer()) is None:
        yield Span()
        return
    from opentelemetry.trace import SpanKind
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    context = TraceContextTextMapPropagator().extract({_HEADER: parent.get(_HEADER) or ""})
    with ours.start_as_current_span(
        name, context, SpanKind[kind], record_exception=False, set_status_on_exception=False
    ) as real:
        bind_contextvars(trace_id=f"{real.get_span_context().trace_id:032x}")
        try:
            yield Span(real)
        except Exception as error:
            mark_failed(real, type(error).__name__)
            raise
        finally:
            real.set_attributes(
                {f"merehaven.{key}": str(value) for key, value in get_contextvars().items() if key != "trace_id"}
            )


def headers() -> dict[str, str]:
    """The headers that let a task be traced back to the request that queued it."""
    carried = {"request_id": request_id} if (request_id := get_contextvars().get("request_id")) else {}
    if tracer():
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(carried)
    return carried


@contextmanager
def task(name: str, carried: Mapping[str, str], **ids: str) -> Iterator[None]:
    """Log and trace a piece of background work, under the request whose `headers()` its message `carried`."""
    began = time.monotonic()
    bind_contextvars(**ids, **{key: carried[key] for key in carried.keys() & {"request_id"}})
    with span(name, "CONSUMER", parent=carried):
        yield
    logging.getLogger("reviews.tasks").info("%s", name, extra={"duration_ms": round(1000 * (time.monotonic() - began))})
