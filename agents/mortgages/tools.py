"""The loop's tools. They only read, and take the customer from the state, so a model cannot ask about anyone else."""

from decimal import Decimal
from typing import Annotated, Any, TypeVar

from langchain_core.tools import InjectedToolArg, tool
from langgraph.prebuilt import InjectedState

from ..bank import files, screening
from ..bank.service import Unavailable
from ..lending import monthly_after_tax
from ..wording import round_pounds
from .state import Topic

T = TypeVar("T")
Customer = Annotated[str, InjectedState("customer_id")]
Found = tuple[str, dict[str, Any]]
_STRESSED_RATE = Decimal("0.075")


def _read(service: files.Service[T], customer_id: str) -> T:
    if (found := service.read(customer_id)) is None:
        raise Unavailable(service.name)
    return found


@tool(response_format="content_and_artifact")
def check_employment(customer_id: Customer) -> Found:
    """Compare the income that the applicant stated with what their employer confirms."""
    job = _read(files.EMPLOYMENT, customer_id)
    stated = _read(files.APPLICATION, customer_id)["stated_income"]
    text = f"{job['employer']} confirms {round_pounds(job['salary'])} a year. They stated {round_pounds(stated)}."
    return text, {"confirmed": job["salary"], "stated": stated}


@tool(response_format="content_and_artifact")
def check_credit(customer_id: Customer) -> Found:
    """Read the applicant's credit file."""
    bureau = _read(files.BUREAU, customer_id)
    is_sound = bureau["score"] >= 600 and not bureau["defaults"] and not bureau["marker"]
    text = f"Score {bureau['score']}, with {bureau['defaults'] or 'no'} defaults and {bureau['marker'] or 'no marker'}."
    return text, {"is_sound": is_sound}


@tool(response_format="content_and_artifact")
def value_property(customer_id: Customer) -> Found:
    """Value the home."""
    home = _read(files.APPLICATION, customer_id)
    value = _read(files.VALUATION, customer_id)["value"]
    text = f"{home['address']} is valued at {round_pounds(value)}, and priced at {round_pounds(home['price'])}."
    return text, {"address": home["address"], "most": min(value, home["price"]) * 9 // 10}


@tool(response_format="content_and_artifact")
def check_sanctions(customer_id: Customer, name: Annotated[str, InjectedState("name")]) -> Found:
    """Screen the applicant against the sanctions list."""
    listing = screening.sanctions(customer_id, name)
    return f"Matches {listing}." if listing else "Clear.", {"listing": listing}


@tool(response_format="content_and_artifact")
def check_public_office(customer_id: Customer) -> Found:
    """Find whether the applicant is a politically exposed person (PEP)."""
    office = _read(files.PUBLIC_OFFICE, customer_id)["office"]
    return f"Politically exposed: {office}." if office else "Not politically exposed.", {"office": office}


@tool(response_format="content_and_artifact")
def check_support_needs(customer_id: Customer) -> Found:
    """Find whether the applicant is on record as vulnerable."""
    need = _read(files.SUPPORT, customer_id)["need"]
    return "A need for support is on record." if need else "None is on record.", {"need": need}


@tool(response_format="content_and_artifact")
def check_affordability(yearly_income: int, customer_id: Customer) -> Found:
    """Work out the largest mortgage that this income supports at the stressed rate."""
    debts = _read(files.BUDGET, customer_id)["monthly_debts"]
    years = _read(files.APPLICATION, customer_id)["years"]
    payment = max(monthly_after_tax(yearly_income) / 2 - debts, Decimal(0))
    rate = _STRESSED_RATE / 12
    stressed = payment * (1 - (1 + rate) ** (-12 * years)) / rate
    most = int(min(stressed, yearly_income * Decimal("4.5")) // 1000 * 1000)
    text = (
        f"{round_pounds(yearly_income)} a year supports {round_pounds(most)} over {years} years, paying at most "
        f"{round_pounds(round(payment))} a month at the stressed rate of {_STRESSED_RATE:.1%}."
    )
    return text, {"income": yearly_income, "most": most}


@tool
def ask_underwriter(topic: Topic, question: Annotated[str, InjectedToolArg]) -> str:
    """Ask a person: income, if more is stated than is confirmed, or office, if they are politically exposed."""
    # The middleware answers in its place, and allows no decision that would run it.
    raise RuntimeError("Only a person can answer.")


READS = [check_employment, check_credit, value_property, check_sanctions, check_public_office, check_support_needs]
CHECKS = [*READS, check_affordability]
TOOLS = [*CHECKS, ask_underwriter]
