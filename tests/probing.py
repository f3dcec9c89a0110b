"""Setting a team's attention controls, and making and answering probes, through the real operations."""

from django.utils import timezone

from reviews.domain.probe_cases import ProbeContent
from reviews.models import Person, Team
from reviews.oversight.make_probe import ProbeRequest, make_probe
from reviews.oversight.planting import personal_details
from reviews.queue import claim
from reviews.queue.decide import decide

from .payer import ask_to_pay, fresh


def set_team(name="General", **settings):
    Team.objects.filter(name=name).update(**settings)


def probe_from(world, review, field="action.args.amount", value="999", check=None, replacements=None):
    review = fresh(review)
    if replacements is None:
        details = personal_details(ProbeContent.of(review.snapshot, review.subject))
        replacements = {detail: f"Other{index}" for index, detail in enumerate(details)}
    recipe = ProbeRequest(
        field=field,
        value=value,
        check=check or review.snapshot.checklist[0].id,
        explanation="It is more than was asked for.",
        replacements=replacements,
    )
    return make_probe(review_id=review.pk, recipe=recipe, by=world.manager, now=timezone.now())


def payer_probes(world, count):
    """From reviews that `earlier` approved, so that nobody else has met them."""
    earlier = Person.objects.filter(username="earlier").first() or world.person("earlier")
    cases = []
    for index in range(count):
        world.decide(past := ask_to_pay(world, f"{10 + index}.00"), "approve", by=earlier, deliver=False)
        cases.append(probe_from(world, past))
    world.work()
    return cases


def claim_next(person):
    """As a new request would, with the person's teams read afresh."""
    return claim.claim_next(by=fresh(person), now=timezone.now())


def answer(world, held, kind, **fields):
    submission, by = world.submission(held.review, kind, **fields), fresh(held.person)
    return decide(review_id=held.review_id, token=held.token, submission=submission, by=by, now=timezone.now())[0]
