"""What a payments thread keeps."""

from typing import Literal, NotRequired, TypedDict

from ..bank.accounts import PayeeRecord, Profile
from ..bank.screening import Screening
from ..bank.transfers import TransferRecord
from ..turns import Conversation

Route = Literal["answer", "look_up", "transfer", "clarify", "refuse"]
Refusal = Literal["improper", "not_theirs", "no_account", "unavailable"]
Asked = Literal["amount", "payee", "name", "details", "go_ahead"]
Stop = Literal[
    "cancelled", "nothing_waiting", "not_theirs", "unavailable", "too_little", "payee_gone", "keeps_changing", "frozen"
]


class Lowering(TypedDict):
    """A reviewer's cut to a transfer that then came back for review."""

    before: str
    after: str
    message: str


class Draft(TypedDict):
    """A transfer as far as the customer has described it. Empty text is a part not yet known."""

    amount: str
    name: str
    sort_code: str
    account_number: str
    payee_id: int | None
    source: str
    reference: str
    is_later: bool
    is_redirected: bool
    asked: Asked
    lowerings: NotRequired[list[Lowering]]
    """Those made since the customer last gave an amount."""


class Facts(TypedDict):
    """What the bank said about a complete draft, at one moment."""

    read_at: str
    balance: str
    name: str
    sort_code: str
    account_number: str
    saved: PayeeRecord | None
    """The saved payee who is being paid."""
    namesake: PayeeRecord | None
    """A saved payee of this name, whose details are not the ones given."""
    screening: Screening
    history: list[TransferRecord]
    unsettled: list[str]
    """The amounts of the customer's transfers whose outcome is not yet known."""


class Citation(TypedDict):
    document: str
    version: str
    section: str
    text: str


class State(Conversation, total=False):
    route: Route
    refusal: Refusal | None
    profile: Profile | None
    draft: Draft | None
    """Outlives a message, until the transfer is paid, refused or cancelled."""
    question: str
    facts: Facts | None
    changes: list[str]
    """What has changed since the last approval."""
    rounds: int
    stop: Stop | None
    citations: list[Citation]
