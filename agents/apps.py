from django.apps import AppConfig

from reviews.domain.agent_settings import EVERY_STEP, AgentSettings
from reviews.runner.sources import GraphSource
from reviews.runtime import catalog

from . import fraud, investments

_PACKAGE = __name__.rpartition(".")[0]
_AGENTS = {
    "refunds": "Looks into customers’ billing complaints, and refunds duplicate charges.",
    "payments": "Answers customers’ questions, looks up their accounts, and makes their transfers.",
    "credit_memo": "Rates a company that asks to borrow, and drafts the credit memo.",
    "cards": "Decides credit card applications, and gives a reason that the customer can understand.",
    "mortgages": "Checks a mortgage application, and proposes an agreement in principle.",
    "complaints": "Plans and carries out the investigation of a complaint, and proposes redress.",
    "copilot": "Advises a relationship manager through three teams of specialists, and raises facility increases.",
    "research": "Answers questions from the policy library, with citations.",
    "accounts_payable": "Pays the invoices of the bank’s own suppliers, and tells them so.",
    "restructure": "Works out and stresses the options for a company that has breached a covenant.",
    "investments": "Rebalances a client’s holdings towards the house allocation, and proposes the trades.",
    "fraud": "Looks into a fraud alert through three analysts, and proposes a freeze or a release.",
}
# Whatever a sandbox node does at the bank, it does under the gate's idempotency key. Its nodes share the
# worker's database connections, so few may run at once.
_SETTINGS = AgentSettings(repeatable=(EVERY_STEP,), runs_at_once=8)
# These agents' tools have no such key, so only their models and their lookups may run twice.
_OWN_SETTINGS = {
    "accounts_payable": AgentSettings(repeatable=("model", "get_order"), runs_at_once=8),
    "investments": AgentSettings(repeatable=investments.REPEATABLE, runs_at_once=8),
    "fraud": AgentSettings(repeatable=fraud.REPEATABLE, runs_at_once=8),
}


class SandboxConfig(AppConfig):
    name = _PACKAGE
    label = "sandbox"

    def ready(self) -> None:
        for name, purpose in _AGENTS.items():
            settings = _OWN_SETTINGS.get(name, _SETTINGS)
            catalog.add(GraphSource(name, f"{_PACKAGE}.{name}.graph:graph", purpose, settings=settings))
        candidate = f"{_PACKAGE}.refunds.graph:candidate"
        catalog.add(GraphSource("refunds", candidate, _AGENTS["refunds"], settings=_SETTINGS, version="2"))
