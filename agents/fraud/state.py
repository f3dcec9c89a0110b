"""What a fraud alert's thread keeps, and how the analysts read the case from its messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict, TypeVar

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.graph.message import add_messages
from pydantic import BaseModel

from ..bank.fraud_records import AccountStatus, Activity, Contact, Identity

Analyst = Literal["pattern_analyst", "case_handler", "kyc_analyst"]
Role = Literal[Analyst, "arbiter"]
View = Literal["freeze", "release", "undecided"]
TITLES: dict[Role, str] = {
    "pattern_analyst": "Pattern analyst",
    "case_handler": "Case handler",
    "kyc_analyst": "KYC analyst",
    "arbiter": "Arbiter",
}
RECORDS: dict[Analyst, str] = {
    "pattern_analyst": "get_activity",
    "case_handler": "get_contact",
    "kyc_analyst": "get_identity",
}
"""The tool with which each analyst reads the bank's records, in the order in which they first get a case."""

Record = TypeVar("Record", bound=BaseModel)


class State(TypedDict, total=False):
    customer_id: str
    message: str
    first_customer_id: str
    messages: Annotated[list[AnyMessage], add_messages]
    reply: str


class HandOver(TypedDict):
    by: Analyst
    to: Role
    view: View


@dataclass(frozen=True)
class CaseFile:
    """All that is known about the latest alert. A record is None until someone has read it."""

    alert: str
    account: AccountStatus
    results: dict[str, ToolMessage]
    """The latest result of each tool."""
    hand_overs: list[HandOver]

    @property
    def activity(self) -> Activity | None:
        return self._record("pattern_analyst", Activity)

    @property
    def contact(self) -> Contact | None:
        return self._record("case_handler", Contact)

    @property
    def identity(self) -> Identity | None:
        return self._record("kyc_analyst", Identity)

    def _record(self, reader: Analyst, shape: type[Record]) -> Record | None:
        result = self.results.get(RECORDS[reader])
        return shape.model_validate_json(result.text) if result and result.status == "success" else None

    def failed_reads(self) -> list[str]:
        reads = [result for name, result in self.results.items() if name in RECORDS.values()]
        return [result.text for result in reads if result.status == "error"]


def hand_over_in(message: BaseMessage) -> HandOver | None:
    return message.response_metadata.get("hand_over")


def case_file(messages: Sequence[BaseMessage]) -> CaseFile:
    opened_at = max(place for place, each in enumerate(messages) if isinstance(each, HumanMessage))
    replies = [each for each in messages[opened_at:] if isinstance(each, ToolMessage)]
    results = {each.name or "": each for each in replies}
    return CaseFile(
        alert=messages[opened_at].text,
        account=AccountStatus.model_validate_json(results["get_account"].text),
        results=results,
        hand_overs=[found for each in messages[opened_at:] if (found := hand_over_in(each))],
    )
