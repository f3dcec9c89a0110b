"""The pages that change a draft."""

from collections.abc import Mapping
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from ..domain.errors import Conflict, NotVisible
from ..domain.rules import Rule
from ..models import Policy
from ..operations.draft import change_draft, discard_draft, put_rule
from ..pages import Request, form_page, posted
from ..queries.access import one
from ..queries.policies import actions_seen, preview_mapping
from .mapping_form import MappingForm
from .policy_forms import Amounts, Conditions, RuleForm, SettingsForm, items_of


def find_policy(policy_id: UUID) -> Policy:
    return one(Policy.objects.select_related("agent__policy", "published_by"), policy_id)


def _draft(policy_id: UUID) -> Policy:
    policy = find_policy(policy_id)
    if policy.number:
        raise Conflict(f"This has been published, as version {policy.number}. Start a new draft to change it.")
    return policy


def revision_seen(request: Request, policy: Policy) -> int:
    if request.method != "POST":
        return policy.revision
    text = request.POST.get("revision", "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else 0


def about(policy: Policy) -> dict[str, object]:
    return {"policy": policy, "agent": policy.agent, "revision": policy.revision}


def _context(request: Request, policy: Policy) -> dict[str, object]:
    seen = actions_seen(policy.agent, request.user)
    return about(policy) | {"revision": revision_seen(request, policy), "seen": seen}


def _rule(policy: Policy, number: int) -> Rule:
    if not 1 <= number <= len(policy.rules):
        raise NotVisible(f"This draft has no rule {number}.")
    return policy.terms.rules[number - 1]


def rule(request: Request, policy_id: UUID, number: int | None = None) -> HttpResponse:
    policy = _draft(policy_id)
    before = None if number is None else _rule(policy, number)
    form = RuleForm(posted(request), before)
    rows = Conditions(
        posted(request), initial=[each.as_json() for each in before.when] if before else [], prefix="when"
    )

    def save() -> HttpResponse:
        made, revision = form.rule(items_of(rows)), revision_seen(request, policy)
        saved = put_rule(policy_id=policy_id, revision=revision, number=number, rule=made, by=request.user)
        messages.success(request, f"Saved in the draft: “{made.sentence}”.")
        if "more" in request.POST:
            return redirect("admin:policy-rule", policy_id, number or len(saved.rules))
        return redirect(policy)

    context = _context(request, policy) | {"form": form, "rows": rows, "number": number}
    return form_page(request, "policies/rule.html", context, rows, form, save=save)


def arrange(request: Request, policy_id: UUID, number: int) -> HttpResponse:
    policy, way = _draft(policy_id), request.POST.get("way", "")
    kept = None if way == "remove" else _rule(policy, number)
    to, revision = number + {"up": -1, "down": 1}.get(way, 0), revision_seen(request, policy)
    put_rule(policy_id=policy_id, revision=revision, number=number, rule=kept, to=max(to, 1), by=request.user)
    return redirect(policy)


def _change(request: Request, policy: Policy, changes: Mapping[str, object]) -> None:
    change_draft(policy_id=policy.pk, revision=revision_seen(request, policy), changes=changes, by=request.user)
    messages.success(request, "Saved in the draft.")


def settings(request: Request, policy_id: UUID) -> HttpResponse:
    policy = _draft(policy_id)
    form = SettingsForm(posted(request), policy)
    rows = Amounts(posted(request), initial=[each.as_json() for each in policy.terms.amounts], prefix="amounts")

    def save() -> HttpResponse:
        _change(request, policy, form.changes(items_of(rows)))
        return redirect(policy)

    context = _context(request, policy) | {"form": form, "rows": rows}
    return form_page(request, "policies/settings.html", context, rows, form, save=save)


def mapping(request: Request, policy_id: UUID) -> HttpResponse:
    policy = _draft(policy_id)
    form = MappingForm(posted(request), policy.mapping)

    def save() -> HttpResponse:
        _change(request, policy, {"mapping": form.mapping})
        return redirect(request.path)

    context = _context(request, policy) | {"form": form, "previews": preview_mapping(policy, request.user)}
    return form_page(request, "policies/mapping.html", context, form, save=save)


def discard(request: Request, policy_id: UUID) -> HttpResponse:
    revision = revision_seen(request, _draft(policy_id))
    agent = discard_draft(policy_id=policy_id, revision=revision, by=request.user)
    messages.success(request, "The draft is discarded.")
    return redirect(agent.policy or "admin:index")
