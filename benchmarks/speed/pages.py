"""Pages and claims: beside an empty page, with a hundred times the data, and with many reviewers at once."""

import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from statistics import median
from typing import Any

from ..stack import Stack
from .client import Client, side_by_side, timing
from .outside import inside, serving
from .results import Result, percentile

REVIEWERS = 50
_WARM_UP = 10
_ROUNDS = 3
_ENVIRONMENT = {"MEREHAVEN_DEMO": "true", "MEREHAVEN_CLAIM_SECONDS": "7200"}  # No claim runs out during the run.
_DAY = date.today() - timedelta(days=200)  # noqa: DTZ011
_PAGES = {
    "Queue page": ("reviewer-0", "/queue/"),
    "Queue page, one agent": ("reviewer-0", "/queue/?agent=refunds"),
    "Queue page, searched for a customer": ("reviewer-0", "/queue/?search=CUS-0001042"),
    "Queue page, decided reviews": ("reviewer-0", "/queue/?status=decided"),
    "Review page": ("reviewer-0", "/reviews/{review}/"),
    "Review page, with a file, duplicates and earlier cases": ("reviewer-0", "/reviews/{invoice}/"),
    "Receipts": ("auditor", "/receipts/"),
    "Receipts of one day": ("auditor", f"/receipts/?start={_DAY}&end={_DAY}"),
    "Receipts of one customer": ("auditor", "/receipts/?customer=CUS-0001042"),
    "Receipts of one reviewer": ("auditor", "/receipts/?reviewer=reviewer-7"),
    "Receipts of an agent’s rejections": ("auditor", "/receipts/?agent=refunds&decision=reject"),
    "Receipts over an amount": ("auditor", "/receipts/?min_amount=1000"),
    "Receipts with a verified outcome": ("auditor", "/receipts/?outcome=verified"),
    "Receipts with no outcome reported": ("auditor", "/receipts/?outcome=unreported"),
    "The same, where there are none": ("auditor", "/receipts/?outcome=unreported&agent=payments"),
    "Console": ("manager", "/console/"),
    "Threads": ("manager", "/threads/"),
    "Threads, searched for a supplier": ("manager", "/threads/?search=HOI-5127"),
    "Threads, searched for a common word": ("manager", "/threads/?search=refund"),
    "Quality dashboard": ("manager", "/quality/"),
    "Quality dashboard, 90 days by reviewer": ("manager", "/quality/?days=90&by=reviewer"),
    "Reviewers’ dashboard": ("manager", "/quality/reviewers/"),
}
_STAFFING_PAGES = {
    "Staffing summary": ("manager", "/console/staffing/"),
    "Staffing summary, 84 days by agent": ("manager", "/console/staffing/?days=84&by=agent"),
    "Staffing summary, 84 days by person": ("manager", "/console/staffing/?days=84&by=person"),
    "The same as CSV": ("manager", "/console/staffing/?days=84&by=person&csv=waits"),
    "Staffing by hour, 84 days": ("manager", "/console/staffing/hours/?days=84"),
    "People needed, 84 days": ("manager", "/console/staffing/people-needed/?days=84"),
}
_BESIDE_EMPTY = ("Queue page", "Review page")


@dataclass(frozen=True)
class Held:
    reviewer: int
    review: str
    token: str


@dataclass
class Site:
    stack: Stack
    url: str
    staff: Mapping[str, Any]
    review: str
    invoice: str

    def __post_init__(self) -> None:
        self._reviewers = [self.api(f"reviewer-{number}") for number in range(REVIEWERS)]
        for review in (self.review, self.invoice):
            self._reviewers[0].post(f"/api/v1/reviews/{review}/claim/")

    def api(self, name: str) -> Client:
        return Client.with_token(self.url, self.staff["tokens"][name])

    def opener(self, name: str, path: str) -> Callable[[], bytes]:
        browser = Client(self.url, {"Cookie": self.staff["cookies"][name]})
        return partial(browser.send, "GET", path.format(review=self.review, invoice=self.invoice))

    def check_the_form_is_shown(self) -> None:
        """Fail if a review's page has lost a part, which would make it a lighter page."""
        if b'id="decision"' not in self.opener(*_PAGES["Review page"])():
            raise RuntimeError("The claim on the measured review ran out.")
        invoice = self.opener("reviewer-0", "/reviews/{invoice}/")().decode()
        for part in ("decision", "viewer", "duplicates", "earlier"):
            if f'id="{part}"' not in invoice:
                raise RuntimeError(f"The invoice’s page has no “{part}”.")

    def check_staffing_is_shown(self) -> None:
        """Fail if a staffing page has no figures, which would make it a lighter page."""
        for name, (person, path) in _STAFFING_PAGES.items():
            shown = self.opener(person, path)()
            if not any(sign in shown for sign in (b'class="week"', b"90% in", b'"reviewer-7"')):
                raise RuntimeError(f"“{name}” shows no figures.")

    def claim_next(self, reviewer: int = 1) -> Held:
        review = self._reviewers[reviewer].post("/api/v1/reviews/claim-next/")
        return Held(reviewer, review["id"], review["claim"]["token"])

    def release(self, held: Held) -> None:
        self._reviewers[held.reviewer].post(f"/api/v1/reviews/{held.review}/release/", {"claim": held.token})


def least_size(samples: int) -> int:
    """The smallest site on which the reviewers do not run out of reviews to claim."""
    return max(1000 * (_WARM_UP + samples + 1), 30_000)


def measure(*, samples: int, past: int) -> Iterator[Result]:
    with _two_sites(past) as (large, small):
        yield from compare(large, small, samples=samples)


def measure_staffing(*, samples: int, past: int) -> Iterator[Result]:
    """The staffing pages, on the same two sites. Neither has been counted yet, as after an upgrade."""
    with _two_sites(past) as (large, small):
        inside(small.stack, "staffing")
        first, later = inside(large.stack, "staffing")
        for site in (large, small):
            site.check_staffing_is_shown()
        yield from _compare_pages(_STAFFING_PAGES, large, small, samples)
        yield Result("Counting every day for the first time", first, None, "s")
        yield Result("Each later count", later, None, "s")
        for site in (large, small):
            inside(site.stack, "overdue")
        yield from _compare_pages({"Console, with every open review overdue": _PAGES["Console"]}, large, small, samples)


@contextmanager
def _two_sites(past: int) -> Iterator[tuple[Site, Site]]:
    """Build and serve a larger site and a smaller.

    `past` is the larger site's number of past reviews. The other has a hundredth, and each a tenth as many open.
    """
    with ExitStack() as running:
        small, large = (running.enter_context(Stack("--demo", env=_ENVIRONMENT)) for _ in range(2))
        small.env["MEREHAVEN_DEMO_WITHOUT_HISTORY"] = "false"
        small.start().stop()
        staff = inside(small, "staff", REVIEWERS)
        reviews = [inside(small, kind, "reviewer-0") for kind in ("refund", "invoice")]
        subprocess.run(["cp", "-a", small.home, large.home], check=True)  # copytree would not keep the owners.
        for stack, count in ((small, past // 100), (large, past)):
            inside(stack, "history", count, count // 10)
        sites = [Site(stack, running.enter_context(serving(stack)), staff, *reviews) for stack in (large, small)]
        yield sites[0], sites[1]


def _compare_pages(pages: Mapping[str, tuple[str, str]], large: Site, small: Site, samples: int) -> Iterator[Result]:
    for name, page in pages.items():
        times = _in_turns(samples, large.opener(*page), small.opener(*page))
        yield Result(f"{name}, p95, with 100 times the data", _p95(times[0]), _p95(times[1]), "ms", most=1.5)


def compare(large: Site, small: Site, *, samples: int) -> Iterator[Result]:
    yield from _compare_pages(_PAGES, large, small, samples)
    times = _in_turns(samples, large.claim_next, small.claim_next)
    yield Result("Claim next, p95, with 100 times the data", _p95(times[0]), _p95(times[1]), "ms", most=1.5)
    for name in _BESIDE_EMPTY:
        person, path = _PAGES[name]
        full, empty = _in_turns(samples, large.opener(person, path), large.opener(person, "/empty/"))
        yield Result(f"{name}, p50, beside an empty page", median(full), median(empty), "ms", most=5)
        (many,), (few,) = (
            inside(each.stack, "queries", person, path.format(review=each.review)) for each in (large, small)
        )
        yield Result(f"{name}, queries, with 100 times the data", many, few, "", most=1)
    for site in (large, small):
        site.check_the_form_is_shown()
    yield Result("Counting a whole day’s figures again", inside(large.stack, "count"), None, "ms")
    yield from _claims(large, samples)


def _p95(times: list[float]) -> float:
    return percentile(times, 95)


def _in_turns(
    samples: int, first: Callable[[], object], second: Callable[[], object]
) -> tuple[list[float], list[float]]:
    """Time two requests in turns, so that a slow spell of the machine falls on both alike."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(_WARM_UP + samples):
        for request, took in zip((first, second), times, strict=True):
            with timing(took):
                request()
    return times[0][_WARM_UP:], times[1][_WARM_UP:]


def _claims(site: Site, samples: int) -> Iterator[Result]:
    """Measure the rate of claims. Each round gives its claims back, so that the next starts from the same queue."""
    claimed = twice = 0
    rates: dict[int, list[float]] = {1: [], REVIEWERS: []}
    each = max(1, 3 * samples // REVIEWERS)
    for _ in range(_ROUNDS):
        for at_once, found in rates.items():
            shifts = [[partial(site.claim_next, number)] * (each * REVIEWERS // at_once) for number in range(at_once)]
            taken, seconds = side_by_side(shifts)
            found.append(len(taken) / seconds)
            claimed += len(taken)
            twice += len(taken) - len({held.review for held in taken})
            for held in taken:
                site.release(held)
    yield Result(
        f"Claims by {REVIEWERS} at once, beside one", median(rates[REVIEWERS]), median(rates[1]), "/s", least=1
    )
    yield Result(f"Reviews claimed twice, of {claimed:,}", twice, None, "", most=0)
