"""What the bank and outside agencies hold on a customer, one service for each kind. Amounts are whole pounds."""

from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar, cast

from .models import File
from .service import or_none, reach

T = TypeVar("T")


@dataclass(frozen=True)
class Service(Generic[T]):
    name: str
    shape: type[T]

    def read(self, customer_id: str) -> T | None:
        """The service's file on a customer, or None if it has none. Raises Unavailable."""
        reach(self.name, customer_id)
        return self.stored(customer_id)

    def try_reading(self, customer_id: str) -> T | None:
        """Like `read`, but tries twice, and gives None if both fail."""
        return or_none(lambda: self.read(customer_id))

    def stored(self, customer_id: str) -> T | None:
        file = File.objects.filter(customer=customer_id, service=self.name).first()
        # In the shape's own order, which jsonb does not keep.
        return cast(T, {key: file.facts[key] for key in self.shape.__annotations__}) if file else None

    def amend(self, customer_id: str, **facts: Any) -> None:
        """Change a customer's file. It is for the bank's own use, and no agent calls it."""
        file = File.objects.get(customer=customer_id, service=self.name)
        file.facts |= facts
        file.save(update_fields=["facts"])


class Financials(TypedDict):
    company: str
    revenue: int
    earnings: int
    debt: int
    interest: int
    current_assets: int
    current_liabilities: int


class Exposures(TypedDict):
    overdraft_limit: int
    overdraft_drawn: int
    loans: int


class Scorecard(TypedDict):
    default_basis_points: int


class Security(TypedDict):
    description: str
    value: int


class Drawings(TypedDict):
    percent_drawn_by_default: int


class Loan(TypedDict):
    """The terms of a company's loans, whose balance is in its exposures."""

    years_left: int
    rate_basis_points: int
    most_debt_to_earnings: str
    """The covenant."""
    unpledged_assets: int
    guarantor: str


class Guarantee(TypedDict):
    limit: int
    guarantors_net_assets: int


class Diligence(TypedDict):
    months_since_checks: int
    open_alert: str


class Bureau(TypedDict):
    score: int
    defaults: int
    declines_in_year: int
    months_of_history: int
    marker: str


class Budget(TypedDict):
    yearly_income: int
    monthly_outgoings: int
    monthly_debts: int


class Cards(TypedDict):
    limits: int
    """Of all the cards that the bank has granted them."""


class Support(TypedDict):
    need: str


class Application(TypedDict):
    address: str
    price: int
    years: int
    stated_income: int


class Employment(TypedDict):
    employer: str
    salary: int
    months: int


class Valuation(TypedDict):
    value: int


class PublicOffice(TypedDict):
    office: str


class Incident(TypedDict):
    id: str
    kind: str
    what: str
    is_our_fault: bool
    loss: int
    led_to: str
    """The kind of another incident that this one caused."""


class Incidents(TypedDict):
    logged: list[Incident]
    settled: list[str]


FINANCIALS = Service("financials", Financials)
EXPOSURES = Service("exposures", Exposures)
SCORECARD = Service("scorecard", Scorecard)
SECURITY = Service("security", Security)
DRAWINGS = Service("drawings", Drawings)
LOAN = Service("loan", Loan)
GUARANTEE = Service("guarantee", Guarantee)
DILIGENCE = Service("diligence", Diligence)
BUREAU = Service("bureau", Bureau)
BUDGET = Service("budget", Budget)
CARDS = Service("cards", Cards)
SUPPORT = Service("support", Support)
APPLICATION = Service("application", Application)
EMPLOYMENT = Service("employment", Employment)
VALUATION = Service("valuation", Valuation)
PUBLIC_OFFICE = Service("public_office", PublicOffice)
INCIDENTS = Service("incidents", Incidents)
