"""The ids that a checklist has used."""

from collections import defaultdict

from ...models import Checklist, ReceiptKind
from ...queue.queries.progress import story


def past_wordings(checklist: Checklist) -> dict[str, list[str]]:
    """Each id that the checklist has had, with the words that it has stood for, from the receipts of its changes."""
    found = defaultdict(list)
    for receipt in story().filter(kind=ReceiptKind.CHECKLIST):
        content = receipt.content or {}
        if content.get("id") == str(checklist.pk):
            for state in filter(None, (content["before"], content["after"])):
                for check in state["checks"]:
                    found[check["id"]].append(check["text"])
    return dict(found)
