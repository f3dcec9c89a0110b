"""How the sandbox's agents write amounts, dates and outcomes."""

from datetime import datetime
from decimal import Decimal

from reviews import gate


def pounds(amount: Decimal | str) -> str:
    return f"£{Decimal(amount):,.2f}"


def round_pounds(amount: Decimal | int | str) -> str:
    """A sum in pounds, without pence if there are none."""
    return pounds(Decimal(amount)).removesuffix(".00")


def day(moment: str) -> str:
    parsed = datetime.fromisoformat(moment)
    return f"{parsed.day} {parsed:%B %Y}"


def changed_by_colleague(what: str, *, proposed: Decimal | int | str, final: Decimal | str) -> str:
    """A sentence, after a space, saying that a reviewer changed a sum. Empty if they did not."""
    if Decimal(final) == Decimal(proposed):
        return ""
    verb = "lowered" if Decimal(final) < Decimal(proposed) else "raised"
    return f" A colleague {verb} the {what} from {pounds(Decimal(proposed))}."


def in_doubt(what: str) -> str:
    return f"We cannot yet confirm what became of {what}. A colleague is checking, so please do not ask for it again."


def unverified(what: str, result: gate.Result) -> str:
    """What to tell a customer of a payment that no readback verified. A colleague's finding is given as theirs."""
    if result.status == "not_done":
        return f"The bank did not complete {what}. Its records show that nothing was paid, so you can ask me again."
    if result.status == "reconciled" and result.finding == "done":
        return f"A colleague has checked, and found that {what} was paid. I could not confirm that myself."
    if result.status == "reconciled" and result.finding == "not_done":
        return f"A colleague has checked, and found that {what} was not paid. I could not confirm that myself."
    return f"We cannot confirm that {what} was paid as it should have been. Please speak to us before asking again."
