"""Finding all that is stored about a customer, and saying what an erasure would do with each thing."""

from collections import Counter
from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import Count, Max, Model, Q
from django.utils.crypto import salted_hmac

from ..core.access import require_admin
from ..core.receipts import Actor
from ..domain.values import Json, canonical, to_json
from ..domain.words import listed, shorten
from ..models import (
    CONTROL_KINDS,
    Alarm,
    Details,
    Lease,
    LegalHold,
    Pilot,
    ProbeCase,
    Receipt,
    ReceiptKind,
    Review,
    Thread,
)
from ..models.content import models_belonging_to, rows_matching
from ..runtime.agents import hosted_agents, runtime_for
from ..runtime.checkpoints import erasing
from . import queries as customers
from .customers import Customer
from .plans import ErasureRequest, FoundItem, ItemKind, Plan, Tie

_MOST_NAMED = 5


def plan_erasure(*, request: ErasureRequest, by: Actor) -> Plan:
    """Work out what an erasure would erase and leave. This is the dry run, and changes nothing."""
    require_admin(by)
    customer = request.customer
    customer.check()
    held_ids = customers.others_under_hold(customer)
    mentions = _mentions(customer)
    threads = _threads(customers.own_threads(customer), mentions.threads, held_ids)
    erased_threads = [item.key for item in threads if request.takes(item)]
    items = [
        *threads,
        *_probes(erased_threads, mentions.probe_cases, held_ids),
        *_store_items(customer, held_ids),
        *_receipts(customer, mentions.receipts, held_ids),
        *_notes(customer),
    ]
    erased = [item for item in items if request.takes(item)]
    return Plan(
        erased=erased,
        left=[item for item in items if not request.takes(item)],
        obstacle=_obstacle(customer, erased_threads, held_ids),
        code=_code(customer, erased),
    )


def _code(customer: Customer, erased: list[FoundItem]) -> str:
    versions = to_json([[each.kind, each.key, each.version, each.parts] for each in erased])
    text = canonical([customer.id.upper(), versions])
    return salted_hmac("merehaven.erasure_plan", text, algorithm="sha256").hexdigest()[:16]


def _mentions(customer: Customer) -> customers.Mentions:
    if not customer.words:
        return customers.Mentions()
    found = customers.mentions_of(customer)
    in_checkpoints = Thread.objects.filter(
        graph_thread_id__in=erasing.threads_mentioning(customer.pattern, customer.byte_pattern),
        agent__in=hosted_agents(),
    )
    found.threads.update(in_checkpoints.values_list("pk", flat=True))
    return found


def _held_by(customer_ids: Collection[str]) -> str:
    return f"The legal hold on {listed((f'“{each}”' for each in customer_ids), 'and')}"


def _kept_by(customer_ids: Collection[str]) -> str:
    return f"{_held_by(customer_ids)} keeps it." if customer_ids else ""


def thread_versions(thread_ids: Collection[UUID]) -> dict[UUID, Json]:
    """For each thread, a value that changes when it is given input, runs, ends or is forked."""
    rows = Thread.objects.filter(pk__in=thread_ids)
    rows = rows.annotate(last_run=Max("runs"), fork_count=Count("forks", distinct=True))
    return {pk: version for pk, *version in rows.values_list("pk", "status", "position", "last_run", "fork_count")}


def _threads(own: set[UUID], mentioning: set[UUID], held_ids: list[str]) -> list[FoundItem]:
    versions = thread_versions(own | mentioning)
    rows = Thread.objects.filter(pk__in=own | mentioning).select_related("agent__server").defer("values")
    threads = list(rows.order_by("created_at", "pk"))
    holds = customers.holds_covering(mentioning - own, held_ids)
    reviews = Counter(Review.objects.filter(pause__thread__in=threads).values_list("pause__thread", flat=True))
    receipts = Counter(Details.objects.filter(receipt__thread__in=threads).values_list("receipt__thread", flat=True))
    checkpoints = erasing.count_checkpoints([thread.graph_thread_id for thread in threads])
    items = []
    for thread in threads:
        about = f"{thread.agent}, about {thread.subject or 'no subject'}"
        parts = {"review": reviews[thread.pk], "receipt": receipts[thread.pk]}
        runtime = runtime_for(thread.agent)
        if warning := runtime.erasure_warning(thread.graph_thread_id):
            about += f". {warning}"
        if runtime.owns_threads:
            parts["checkpoint"] = checkpoints.get(thread.graph_thread_id, 0)
        item = FoundItem(
            kind=ItemKind.THREAD,
            tie=Tie.OWN if thread.pk in own else Tie.MENTION,
            key=thread.pk,
            name=f"{'Fork' if thread.forked_from_id else 'Thread'} {thread}",
            about=about,
            version=versions[thread.pk],
            kept_because=_kept_by(holds.get(thread.pk, [])),
            parts=parts,
        )
        items.append(item)
    return items


def _probes(erased_threads: list[UUID], mentioning: set[UUID], held_ids: list[str]) -> Iterator[FoundItem]:
    """Find the probes to erase. One made from an erased thread goes too: it may hold an overlooked personal detail."""
    wanted = Q(source__pause__thread__in=erased_threads) | Q(pk__in=mentioning)
    rows = ProbeCase.objects.filter(wanted, flawed__isnull=False).select_related("source__pause")
    rows = rows.annotate(
        served=Count("probes", distinct=True), receipts=Count("probes__review__receipts__details", distinct=True)
    )
    for case in rows.order_by("made_at", "pk"):
        assert case.source.pause is not None
        thread_id = case.source.pause.thread_id
        is_own = thread_id in erased_threads
        holds = {} if is_own else customers.holds_covering([thread_id], held_ids)
        yield FoundItem(
            kind=ItemKind.PROBE,
            tie=Tie.OWN if is_own else Tie.MENTION,
            key=case.pk,
            name=f"Probe made from {case.source}",
            about=case.title,
            kept_because=_kept_by(holds.get(thread_id, [])),
            parts={"review": vars(case)["served"], "receipt": vars(case)["receipts"]},
        )


def _store_items(customer: Customer, held_ids: list[str]) -> Iterator[FoundItem]:
    # An item takes the closest tie that it has, so the later ones win.
    ties = dict.fromkeys(erasing.items_keyed_by(customer.id), Tie.KEY)
    if customer.words:
        ties |= dict.fromkeys(erasing.items_mentioning(customer.id, customer.pattern), Tie.MENTION)
    ties |= dict.fromkeys(erasing.items_filed_under(customer.id), Tie.OWN)
    for item in sorted(ties):
        yield FoundItem(
            kind=ItemKind.STORE_ITEM,
            tie=ties[item],
            key=item,
            name=f"Store item “{item.key}” in {item.namespace}",
            about=shorten(item.excerpt, 120),
            namespace=item.namespace,
            kept_because=_kept_by([each for each in held_ids if item.is_under(each)]),
        )


def _receipts(customer: Customer, mentioning: set[UUID], held_ids: list[str]) -> Iterator[FoundItem]:
    """Find the customer's receipts that belong to no thread and no probe."""
    own = set(customers.own_details(customer).values_list("pk", flat=True))
    for receipt in Receipt.objects.filter(pk__in=own | mentioning).select_related("details").order_by("sequence"):
        is_own = receipt.pk in own
        if not hasattr(receipt, "details"):
            continue  # Another erasure has just taken them.
        holds = [each for each in held_ids if each.upper() == receipt.details.customer.upper()]
        kept_because = _kept_by(holds) or _why_kept_for_good(receipt, customer)
        yield FoundItem(
            kind=ItemKind.RECEIPT,
            tie=Tie.OWN if is_own else Tie.MENTION,
            key=receipt.pk,
            name=f"Receipt {receipt.pk}",
            about=f"{receipt.summary}, {receipt.at:%Y-%m-%d}",
            kept_because="" if is_own else kept_because,
        )


def _why_kept_for_good(receipt: Receipt, customer: Customer) -> str:
    """Why a receipt is never erased, or "". In a change of control, only the typed message can be about a customer."""
    if receipt.kind == ReceiptKind.ERASURE:
        return "It is the proof of an earlier erasure."
    message = str((receipt.content or {}).get("message", ""))
    if receipt.kind in CONTROL_KINDS and not customer.is_named_in(message):
        return "It records a change of staff or settings, so the name is not taken to be the customer’s."
    return ""


def _notes(customer: Customer) -> Iterator[FoundItem]:
    pilots = list(Pilot.objects.filter(subject__iexact=customer.id).order_by("pk"))
    for pilot in pilots:
        yield FoundItem(
            kind=ItemKind.NOTE,
            tie=Tie.OWN,
            key=(Pilot._meta.label, pilot.pk),
            name="Their place as a pilot of a canary",
            about=pilot.subject,
            version=pilot.subject,
        )
    if not customer.words:
        return
    for model in models_belonging_to(None):
        texts: dict[Model, str] = {}
        for name, rows in rows_matching(model, customer.pattern):
            texts |= {row: str(getattr(row, name)) for row in rows.order_by("pk")}
        for row, text in texts.items():
            held_id = row.customer if isinstance(row, LegalHold) else ""
            if held_id.upper() == customer.id.upper() or row in pilots:
                continue
            yield FoundItem(
                kind=ItemKind.NOTE,
                tie=Tie.MENTION,
                key=(model._meta.label, row.pk),
                name=f"The note on a {model._meta.verbose_name}",
                about=shorten(text, 120),
                version=text,
                kept_because=_kept_by([held_id] if held_id else []),
            )


def _obstacle(customer: Customer, thread_ids: list[UUID], held_ids: list[str]) -> str:
    if LegalHold.objects.filter(customer__iexact=customer.id).exists():
        return "This customer is under a legal hold. Nothing can be erased until it is released."
    rows = Thread.objects.filter(pk__in=thread_ids).select_related("agent__server").defer("values")
    threads = list(rows.order_by("created_at"))
    if holds := customers.holds_covering(thread_ids, held_ids):
        holders = sorted({held_id for each in holds.values() for held_id in each})
        return f"{_held_by(holders)} covers {_some([thread for thread in threads if thread.pk in holds])}."
    if live := [thread for thread in threads if thread.status not in customers.ENDED]:
        return f"{_some(live)} {'has' if len(live) == 1 else 'have'} not ended. Decide or cancel what is live first."
    if busy := [thread for thread in threads if _is_locked(thread)]:
        return f"A worker is still finishing with {_some(busy)}. Try again in a moment."
    alarmed = set(Alarm.objects.filter(thread__in=threads, cleared_at=None).values_list("thread", flat=True))
    if alarmed:
        which = _some([thread for thread in threads if thread.pk in alarmed])
        return f"There is an alarm on {which}. A manager must look into it and clear it first."
    return ""


def _some(threads: list[Thread]) -> str:
    names = [str(thread) for thread in threads[:_MOST_NAMED]]
    if len(threads) > _MOST_NAMED:
        names.append(f"{len(threads) - _MOST_NAMED:,} more")
    return listed(names, "and")


def _is_locked(thread: Thread) -> bool:
    """Whether a worker holds the thread. It would write back what had just been erased."""
    return Lease.objects.filter(thread=thread).exists()
