from django.apps import AppConfig

from reviews.domain.configfiles import GraphSource
from reviews.runtime import catalog

_PACKAGE = __name__.rpartition(".")[0]
_AGENTS = {
    "refunds": "Looks into customers’ billing complaints, and refunds duplicate charges.",
    "payments": "Answers customers’ questions, looks up their accounts, and makes their transfers.",
}


class SandboxConfig(AppConfig):
    name = _PACKAGE
    label = "sandbox"

    def ready(self) -> None:
        for name, purpose in _AGENTS.items():
            catalog.add(GraphSource(name, f"{_PACKAGE}.{name}.graph:graph", purpose))
