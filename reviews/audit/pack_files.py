"""What goes into an audit pack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from django.contrib.staticfiles import finders
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string

from ..domain.files import EXTENSIONS
from ..domain.values import JsonObject, to_json
from ..models import Agent, Erased, Receipt, ReceiptKind, Review, SelfCheck, StoredFile, Thread
from .log import pack_layout
from .log.notes import Head
from .log.pack import CASES_TOLD, Packer, consistency_lines, document, replay
from .queries.cards import card_of, policies_in_force
from .queries.receipts import history_of, settled, with_their_cases
from .searches import Incident, Search
from .stories import entries_of, story_of

_OTHERS_TOLD = 200
_STYLES = ("tokens", "base", "components", "audit")


@dataclass(frozen=True, kw_only=True)
class PackRequest:
    search: Search
    rows: QuerySet[Receipt]
    """What the search finds."""
    thread: Thread | None
    incident: Incident | None
    since: int | None
    receipt: Receipt
    """The export's own."""

    @property
    def title(self) -> str:
        if self.incident:
            return self.incident.title
        if self.thread and len(self.search.terms) == 1:
            return f"Thread {self.thread}"
        if self.search.sample:
            return "A random sample"
        return "A search of the log" if self.search.terms else "The whole log"


def pack_files(order: PackRequest, head: Head) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's name and bytes, to be read in order, within the snapshot whose latest head is `head`."""
    agents = _agents(order)
    chosen = _chosen(order, agents)
    # What was asked for, and the erasures that explain its absent details.
    erasures = (
        chosen.filter(kind=ReceiptKind.ERASURE),
        Receipt.objects.filter(
            pk__in=Erased.objects.filter(receipt__in=chosen.values("pk")).values("by"), kind=ReceiptKind.ERASURE
        ),
    )
    with TemporaryFile() as index, TemporaryFile() as sheet:
        packer = Packer(head, index=index, sheet=sheet)
        yield pack_layout.HEAD, [head.note.encode()]
        yield pack_layout.RECEIPTS, packer.lines(chosen.exclude(kind=ReceiptKind.ERASURE))
        yield pack_layout.ERASURES, packer.lines(_any_of(*erasures))
        yield pack_layout.INDEX, packer.index()
        yield "receipts.csv", replay(sheet)
    yield from _attachments(packer.files)
    yield pack_layout.CONSISTENCY, consistency_lines(head, order.since)
    period = [*packer.period, *filter(None, (order.search.start, order.search.end))]
    policies: list[JsonObject] = []
    for agent in agents:
        used = {number for of, number in packer.policies if of == str(agent.pk)}
        policies += policies_in_force(agent, period, used)
    cards = [card_of(agent) for agent in agents]
    about = _about(order, head, packer)
    yield "policies.json", document(policies)
    yield "agents.json", document(cards)
    yield pack_layout.ABOUT, document(about)
    context = {"order": order, "head": head, "about": about, "cards": cards, "policies": policies}
    yield "summary.html", _summary(context, order, head, packer)
    yield "summary.css", (Path(str(finders.find(f"css/{name}.css"))).read_bytes() for name in _STYLES)


def _attachments(digests: set[str]) -> Iterator[tuple[str, Iterable[bytes]]]:
    for digest in sorted(digests):  # One at a time, since each may be large.
        for file in StoredFile.objects.filter(pk=digest):
            yield f"{pack_layout.ATTACHMENTS}{digest}{EXTENSIONS.get(file.media_type, '')}", [bytes(file.content)]


def _agents(order: PackRequest) -> list[Agent]:
    ids = {*order.rows.values_list("agent", flat=True).distinct(), *([order.thread.agent_id] if order.thread else [])}
    return list(Agent.objects.filter(Q(pk__in=ids - {None}) | Q(name=order.search.agent)))


def _any_of(first: QuerySet[Receipt], *others: QuerySet[Receipt]) -> QuerySet[Receipt]:
    return settled(Receipt.objects.filter(pk__in=first.values("pk").union(*(rows.values("pk") for rows in others))))


def _chosen(order: PackRequest, agents: list[Agent]) -> QuerySet[Receipt]:
    if not order.search.terms:
        return settled(Receipt.objects.all())
    history = history_of([agent.pk for agent in agents])
    return _any_of(*with_their_cases(order.rows), history, Receipt.objects.filter(pk=order.receipt.pk))


def _about(order: PackRequest, head: Head, packer: Packer) -> JsonObject:
    check = SelfCheck.objects.first()
    about = {
        "version": 1,
        "title": order.title,
        "note": order.incident.note if order.incident else "",
        "search": order.search.terms,
        "exported": {"at": order.receipt.at, "by": order.receipt.author, "receipt": order.receipt.pk},
        "log": {"origin": head.key.name, "size": head.size, "key_id": head.key.id.hex(), "lost": packer.lost},
        "self_check": check and {"at": check.finished_at, "faults": check.fault_count},
        "receipts": packer.kinds.total(),
        "kinds": dict(packer.kinds.most_common()),
    }
    return dict(to_json(about))


def _summary(context: JsonObject, order: PackRequest, head: Head, packer: Packer) -> Iterator[bytes]:
    """Render summary.html a case at a time, without the receipts that the agents' cards and the heading show."""
    sealed = settled(Receipt.objects.all())
    rest = settled(order.rows).filter(review=None).exclude(pk=order.receipt.pk)
    others = entries_of(
        rest.exclude(pk__in=history_of([card["id"] for card in context["cards"]])), head, limit=_OTHERS_TOLD + 1
    )
    reviews = Review.objects.select_related("agent", "pause", "policy", "replaces")
    reviews = reviews.defer("search", "pause__payload", "replaces__frozen", "replaces__search")
    told = reviews.filter(pk__in=list(packer.reviews)[:CASES_TOLD]).order_by("number")
    context = context | {
        "reviews": told.select_related(None).only("title"),
        "others": others[:_OTHERS_TOLD],
        "is_cut": len(packer.reviews) > CASES_TOLD or len(others) > _OTHERS_TOLD,
    }
    # Escaping keeps anyone's text from holding this comment.
    top, _, bottom = render_to_string("audit/summary.html", context).partition("<!-- cases -->")
    yield top.encode(errors="replace")
    for review in told.iterator(chunk_size=10):
        html = render_to_string("audit/summary.html#case", {"story": story_of(review, sealed, head)})
        yield html.encode(errors="replace")
    yield bottom.encode(errors="replace")
