"""Spans of model calls follow OpenTelemetry's GenAI conventions."""

import pytest
from langchain_core.language_models import FakeListLLM
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind

from reviews.core import tracing

from ..graphs.outside import Script, chain


@pytest.fixture
def spans_of(world, monkeypatch):
    exporter = InMemorySpanExporter()
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(tracing, "tracer", lambda: provider.get_tracer("test"))

    def run(model):
        world.host("talker", chain(("talk", lambda state: {"text": str(model.invoke("Hello"))})))
        world.start("talker")
        return {span.name.split()[0]: span for span in exporter.get_finished_spans()}

    return run


@pytest.mark.parametrize(("given", "name"), [("anthropic", "anthropic"), ("amazon_bedrock", "aws.bedrock")])
def test_a_chat_is_a_client_span_with_its_providers_well_known_name(spans_of, given, name):
    class Model(Script):
        def _get_ls_params(self, **options):
            return {"ls_provider": given, "ls_model_name": "big-1", "ls_model_type": "chat"}

    spans = spans_of(Model(calls=[]))
    assert (spans["chat"].name, spans["chat"].kind) == ("chat big-1", SpanKind.CLIENT)
    assert spans["chat"].attributes["gen_ai.provider.name"] == name
    assert spans["node"].kind == SpanKind.INTERNAL


def test_a_completion_is_not_called_a_chat(spans_of):
    span = spans_of(FakeListLLM(responses=["Hello."]))["text_completion"]
    assert (span.kind, span.attributes["gen_ai.operation.name"]) == (SpanKind.CLIENT, "text_completion")
