"""Tracing the nodes, model calls and tools that a runner has recorded."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core import tracing
from ...runner.messages import SpanRecord

if TYPE_CHECKING:
    from opentelemetry.trace import Span


def trace(records: Sequence[SpanRecord]) -> None:
    """Make a span of each record, under the current one. A parent comes before its children."""
    if not records or (tracer := tracing.tracer()) is None:
        return
    from opentelemetry.trace import SpanKind, set_span_in_context

    made: dict[str, Span] = {}
    for record in records:
        context = set_span_in_context(made[record.parent]) if record.parent in made else None
        span = tracer.start_span(
            record.name, context, SpanKind[record.kind], record.attributes, start_time=record.began_at
        )
        if record.error:
            tracing.mark_failed(span, record.error)
        span.end(record.ended_at or None)
        made[record.id] = span
