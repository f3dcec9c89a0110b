"""Publishing a draft, and applying the version in force to open reviews."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ...core.responsibility import is_only_admin
from ...domain.words import counted, listed
from ...judge.queries.judges import idle_rules
from ...models import Person, Policy
from ...rules.mistakes import warnings_about
from ...web.pages import Request, form_page
from ..apply_to_open import apply_to_open_reviews
from ..publish import ask_to_publish, publish, why_not_publish
from ..queries.backtest import backtest
from ..queries.deciders import staffing_warnings
from ..queries.open_reviews import outlook
from ..queries.policies import differences
from ..queries.recent import recent_proposals
from .editor import about, find_policy, number_posted, revision_seen


def review_and_publish(request: Request, policy_id: UUID) -> HttpResponse:
    policy = find_policy(policy_id)
    if policy.number:
        messages.info(request, f"This has been published, as version {policy.number}.")
        return redirect(policy)

    def save() -> HttpResponse:
        if request.POST.get("intent") == "ask":
            told = ask_to_publish(policy_id=policy_id, by=request.user, now=timezone.now())
            messages.success(request, f"Asked {listed(map(str, told), 'and')} to look at it.")
            return redirect(policy)
        revision = revision_seen(request, policy)
        done = publish(policy_id=policy_id, revision=revision, by=request.user, now=timezone.now())
        applied = _apply(request, done) if request.POST.get("apply") else ""
        messages.success(request, f"Published {done}. It applies to pauses from now on. {applied}".strip())
        return redirect(done)

    current = policy.agent.policy
    result = backtest(policy, request.user)
    assert current is not None
    mistakes = warnings_about(policy.terms, recent_proposals(policy.agent, request.user))
    mistakes += idle_rules(policy, now=timezone.now())
    context = about(policy) | {
        "differences": differences(current, policy),
        "is_remapped": current.mapping != policy.mapping,
        "warnings": [*staffing_warnings(policy), *(f"Rule {number}: {text}" for number, text in mistakes)],
        "backtest": result,
        "hits": [(rule, result.hits[number]) for number, rule in enumerate(policy.terms.rules, 1)],
        "outlook": lambda: outlook(policy, request.user, now=timezone.now()),
        # Its totals cannot be foreseen until the other open reviews have taken the new Amounts.
        "must_publish_first": policy.terms.reads_history and policy.amounts != current.amounts,
        "obstacle": why_not_publish(policy, request.user),
        "is_only_admin": is_only_admin(request.user),
        "editors": Person.objects.filter(pk__in=policy.editors),
    }
    return form_page(request, "policy/publish.html", context, save=save)


def open_reviews(request: Request, policy_id: UUID) -> HttpResponse:
    policy = find_policy(policy_id)
    if policy.agent.policy_id != policy.pk:
        messages.info(request, "Only the version in force can be applied to open reviews.")
        return redirect(policy)

    def save() -> HttpResponse:
        messages.success(request, _apply(request, policy))
        return redirect(policy)

    context = about(policy) | {"outlook": lambda: outlook(policy, request.user, now=timezone.now())}
    return form_page(request, "policy/open_reviews.html", context, save=save)


def _apply(request: Request, policy: Policy) -> str:
    last_number = number_posted(request, "last_number")
    applied, moved = apply_to_open_reviews(
        policy_id=policy.pk, last_number=last_number, by=request.user, now=timezone.now()
    )
    later = " The judge’s scores may tighten more in a moment." if policy.terms.reads_scores else ""
    return f"It has been applied to {counted(applied, 'open review')}, and changed {moved:,}.{later}"
