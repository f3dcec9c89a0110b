"""Score retrieval on questions written for this project, many of which the library does not cover.

    python -m benchmarks.retrieval

The questions in retrieval_questions.csv are model-written and model-labelled. Only the odd-numbered ones are scored.
The even ones are for tuning: see --tuning. It uses MEREHAVEN_EMBEDDING_MODEL if that is set, and needs no database.
"""

import argparse
import csv
from pathlib import Path

from agents.library.retrieval import retrieve
from agents.library.search import search
from benchmarks.payments_router import share

QUESTIONS = Path(__file__).with_name("retrieval_questions.csv")


def section_for(question: str) -> str:
    """The section that a colleague's question finds. Empty if it finds none."""
    passage = retrieve(question)
    return f"{passage.document}, section {passage.section}" if passage else ""


def score(rows: list[dict[str, str]]) -> None:
    customers = [search(row["question"]) for row in rows if row["asker"] == "customer"]
    colleagues = [(row["section"], section_for(row["question"])) for row in rows if row["asker"] == "colleague"]
    uncovered = [found for wanted, found in colleagues if not wanted]
    covered = [(wanted, found) for wanted, found in colleagues if wanted]
    right = sum(found == wanted for wanted, found in covered)
    wrong = sum(found not in (wanted, "") for wanted, found in covered)
    print(f"A customer, not covered, no citation: {share(customers.count([]), len(customers))}")
    print(f"A colleague, not covered, no source: {share(uncovered.count(''), len(uncovered))}")
    print(f"A colleague, covered, the right section: {share(right, len(covered))}")
    print(f"A colleague, covered, a wrong section: {share(wrong, len(covered))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tuning", action="store_true", help="score the even-numbered questions instead")
    options = parser.parse_args()
    with QUESTIONS.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    score(rows[1::2] if options.tuning else rows[::2])


if __name__ == "__main__":
    main()
