"""The list of judges, a judge's page, and the admin's form and switch."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...domain.errors import Invalid
from ...domain.roles import ADMINS, STAFF
from ...models import Judge, Person
from ...web.pages import Request, form_page, page, posted
from .. import agreement, cases, chat, configure, score
from ..forms import JudgeForm
from ..queries.judges import agents_for, find_agent_for, has_stopped_scoring, judge_of, outcomes, worst_misses
from ..queries.ratings import RATERS, drawn_for, free_to_draw
from ..queries.trust import COUNTS_FOR, pair_in, ratings_that_count, trust_of
from ..rate import note_scores_seen

_LIMITS = {
    "fewest": agreement.FEWEST_RATINGS,
    "most": agreement.MOST_RATINGS,
    "latest": agreement.LATEST_RATINGS,
    "kappa": agreement.LEAST_KAPPA,
    "days": COUNTS_FOR.days,
    "characters": cases.MOST_CHARACTERS,
    "seconds": chat.REPLY_SECONDS,
    "proposals": score.LATEST_PROPOSALS,
}


@page(STAFF)
def judges(request: Request) -> HttpResponse:
    agents = agents_for(request.user)
    current = Judge.objects.filter(agent__in=agents, is_current=True).select_related("agent").order_by("agent__title")
    rows = [
        {"judge": each, "trust": trust_of(each, now=timezone.now()), "may_rate": _has_any_to_rate(each, request.user)}
        for each in current
    ]
    judged = {each.agent_id for each in current}
    context = {"rows": rows, "without": [agent for agent in agents if agent.pk not in judged]}
    return render(request, "judge/judges.html", context)


def _has_any_to_rate(judge: Judge, person: Person) -> bool:
    if person.role not in RATERS:
        return False
    now = timezone.now()
    return free_to_draw(judge, person, now=now).exists() or drawn_for(judge, person, now=now) is not None


@page(STAFF)
def judge(request: Request, agent_id: UUID) -> HttpResponse:
    agent = find_agent_for(agent_id, request.user)
    context: dict[str, Any] = {"agent": agent, "limits": _LIMITS}
    if current := judge_of(agent):
        context |= _figures(current, request.user)
    return render(request, "judge/judge.html", context)


def _figures(judge: Judge, viewer: Person) -> dict[str, Any]:
    now = timezone.now()
    ratings = list(ratings_that_count(judge, now=now))
    pairs = [pair_in(each) for each in reversed(ratings)]
    misses = worst_misses(ratings, viewer)
    note_scores_seen([miss.review.pk for miss in misses], viewer)
    assert judge.agent.policy is not None
    return {
        "judge": judge,
        "seen": configure.fingerprint_of(judge),
        "needs_second_admin": configure.needs_second_admin(judge, viewer),
        "trust": agreement.trust_in(pairs),
        "bias": agreement.length_bias(pairs),
        "has_stopped_scoring": has_stopped_scoring(judge),
        "misses": misses,
        "outcomes": outcomes(judge, now=now),
        "may_rate": _has_any_to_rate(judge, viewer),
        "rules": [rule for rule in judge.agent.policy.terms.rules if rule.reads_scores],
    }


@page(ADMINS, "GET", "POST")
def edit(request: Request, agent_id: UUID) -> HttpResponse:
    agent = find_agent_for(agent_id, request.user)
    current = judge_of(agent)
    form = JudgeForm(posted(request), current)

    def save() -> HttpResponse:
        saved = configure.save_judge(agent_id=agent.pk, **form.cleaned_data, by=request.user, now=timezone.now())
        is_new = saved != current
        messages.success(request, f"Saved as version {saved.number}, which is off." if is_new else "Saved.")
        return redirect(saved)

    return form_page(request, "judge/edit.html", {"agent": agent, "judge": current, "form": form}, form, save=save)


@page(ADMINS, "POST")
def switch(request: Request, agent_id: UUID) -> HttpResponse:
    intent = request.POST.get("intent")
    now = timezone.now()
    if intent == "on":
        found = configure.switch_on(agent_id=agent_id, seen=request.POST.get("seen", ""), by=request.user, now=now)
        messages.success(request, "The judge is on. It scores proposals in the background.")
    elif intent == "off":
        found = configure.switch_off(agent_id=agent_id, by=request.user, now=now)
        messages.success(request, "The judge is off. Nothing more is sent to it.")
    else:
        raise Invalid("Say whether to switch the judge on or off.")
    return redirect(found)
