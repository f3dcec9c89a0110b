"""Score the payments agent's routing on BANKING77's training split.

    python benchmarks/payments_router.py train.csv

Only the odd-numbered rows are scored, counting the first message as 1. The even ones are for tuning: see --tuning.
It calls what the graph calls, so it uses MEREHAVEN_MODEL and MEREHAVEN_EMBEDDING_MODEL if they are set.
It needs no database.
"""

import argparse
import csv
import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

# Model-labelled, from the intents' names alone. Each intent is a question or a problem, so its route is `answer`.
# For each: the sections of the payments policy that would answer it.
SECTIONS = {
    "1.1 1.5": "beneficiary_not_allowed",
    "1.2": "transfer_timing pending_transfer transfer_not_received_by_recipient",
    "1.2 2.1": "balance_not_updated_after_bank_transfer",
    "1.3": "transfer_fee_charged",
    "1.3 2.1": "top_up_by_bank_transfer_charge",
    "1.4": "cancel_transfer",
    "1.5": "declined_transfer failed_transfer",
    "2.1": "pending_top_up top_up_reverted top_up_failed topping_up_by_card top_up_by_card_charge receiving_money "
    "top_up_by_cash_or_cheque transfer_into_account balance_not_updated_after_cheque_or_cash_deposit",
    "2.1 2.2": "supported_cards_and_currencies",
    "2.2": "exchange_rate exchange_charge exchange_via_app fiat_currency_support card_payment_wrong_exchange_rate "
    "wrong_exchange_rate_for_cash_withdrawal",
    "2.2 3.5": "card_payment_fee_charged",
    "3.1": "card_arrival card_linking card_delivery_estimate getting_virtual_card get_physical_card getting_spare_card "
    "order_physical_card get_disposable_virtual_card activate_my_card card_about_to_expire",
    "3.1 3.3": "virtual_card_not_working",
    "3.2": "lost_or_stolen_card lost_or_stolen_phone compromised_card",
    "3.2 3.4": "card_swallowed",
    "3.3": "card_not_working contactless_not_working pending_card_payment declined_card_payment reverted_card_payment?",
    "3.4": "atm_support cash_withdrawal_charge declined_cash_withdrawal pending_cash_withdrawal "
    "wrong_amount_of_cash_received",
    "3.4 3.5": "cash_withdrawal_not_recognised",
    "3.5": "extra_charge_on_statement card_payment_not_recognised direct_debit_payment_not_recognised request_refund "
    "Refund_not_showing_up transaction_charged_twice",
    "3.6": "pin_blocked change_pin passcode_forgotten",
    "5.1": "why_verify_identity unable_to_verify_identity verify_my_identity verify_source_of_funds",
    "5.2": "age_limit edit_personal_details terminate_account country_support",
    # The library does not cover these, so any passage that is cited is beside the point.
    "": "automatic_top_up top_up_limits verify_top_up card_acceptance visa_or_mastercard disposable_card_limits "
    "apple_pay_or_google_pay",
}
EXPECTED = {intent: set(sections.split()) for sections, intents in SECTIONS.items() for intent in intents.split()}


def read_rows(path: Path) -> list[tuple[str, str]]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = [(row["text"], row["category"]) for row in csv.DictReader(file)]
    except (OSError, UnicodeError) as error:
        sys.exit(f"{path} cannot be read: {error}")
    except KeyError as column:
        sys.exit(f"{path} has no column {column}.")
    if unknown := {str(intent) for _, intent in rows} - EXPECTED.keys():
        sys.exit(f"“{min(unknown)}” is not one of BANKING77’s intents.")
    return rows


def share(right: int, total: int) -> str:
    """With Wilson's 95% interval."""
    if not total:
        return "none to score"
    centre = right + 1.92
    spread = 1.96 * math.sqrt(right * (total - right) / total + 0.96)
    low, high = ((centre + sign * spread) / (total + 3.84) for sign in (-1, 1))
    return f"{right:,} of {total:,}, {right / total:.1%} ({abs(low):.1%} to {high:.1%})"


def score(rows: list[tuple[str, str]]) -> None:
    from agents import chat
    from agents.library.search import search
    from agents.payments.consulting import choose_route

    routes = Counter[str]()
    first = 0
    either = 0
    covered = 0
    uncited = 0
    for text, intent in rows:
        route, consulted = choose_route(text, asked=None)
        routes[route := "a person" if chat.fault_in(consulted) else route] += 1
        cited = [each.section for each in search(text) if not each.is_suspect and route == "answer"]
        covered += bool(EXPECTED[intent])
        uncited += not EXPECTED[intent] and not cited
        first += bool(EXPECTED[intent].intersection(cited[:1]))
        either += bool(EXPECTED[intent].intersection(cited))
    commonest = Counter(section for _, intent in rows for section in EXPECTED[intent]).most_common(1)
    print(f"Routed by {chat.model_name() or 'rules'}: {dict(routes.most_common())}")
    print(f"The right route: {share(routes['answer'], len(rows))}")
    print(f"The right section first, where the library has one: {share(first, covered)}")
    print(f"The right section among the one or two cited: {share(either, covered)}")
    print(f"No citation, where the library has no section: {share(uncited, len(rows) - covered)}")
    for section, count in commonest:
        print(f"Always citing section {section}: {share(count, covered)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--tuning", action="store_true", help="score the even-numbered rows instead")
    parser.add_argument("--every", type=int, default=1, help="score only one in so many of them")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be at least 1")
    rows = read_rows(options.file)[options.tuning :: 2 * options.every]
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    with tempfile.TemporaryDirectory(prefix="merehaven-benchmark-") as scratch:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="merehaven.settings", MEREHAVEN_HOME=f"{scratch}/home", MEREHAVEN_DEMO="true"
        )
        import django

        django.setup()
        score(rows)


if __name__ == "__main__":
    main()
