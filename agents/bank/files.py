"""What the bank and outside agencies hold on a customer, one service for each kind. Amounts are whole pounds."""

from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar, cast

from .models import File
from .service import or_none, reach

T = TypeVar("T")


@dataclass(frozen=True)
class Service(Generic[T]):
    name: str

    def read(self, customer_id: str) -> T | None:
        """None if it holds nothing on them. Raises Unavailable."""
        reach(self.name, customer_id)
        return self.stored(customer_id)

    def try_reading(self, customer_id: str) -> T | None:
        """Also None if it fails twice."""
        return or_none(lambda: self.read(customer_id))

    def stored(self, customer_id: str) -> T | None:
        rows = File.objects.filter(customer=customer_id, service=self.name)
        return cast(T | None, rows.values_list("facts", flat=True).first())

    def amend(self, customer_id: str, **facts: Any) -> None:
        """For the bank's own use. No agent calls it."""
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


FINANCIALS = Service[Financials]("financials")
EXPOSURES = Service[Exposures]("exposures")
SCORECARD = Service[Scorecard]("scorecard")
SECURITY = Service[Security]("security")
DRAWINGS = Service[Drawings]("drawings")
DILIGENCE = Service[Diligence]("diligence")
BUREAU = Service[Bureau]("bureau")
BUDGET = Service[Budget]("budget")
SUPPORT = Service[Support]("support")
APPLICATION = Service[Application]("application")
EMPLOYMENT = Service[Employment]("employment")
VALUATION = Service[Valuation]("valuation")
PUBLIC_OFFICE = Service[PublicOffice]("public_office")
INCIDENTS = Service[Incidents]("incidents")
