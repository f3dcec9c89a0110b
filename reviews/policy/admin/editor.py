"""The pages that change a draft."""

from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...admin.versions import STALE, NewerChange, Version, changes_since, merged, version_of
from ...core.access import get_visible
from ...domain.errors import Conflict, NotVisible
from ...domain.values import digest
from ...models import Policy
from ...rules.findings import MARK_WORDS
from ...rules.terms import Rule
from ...web.pages import Request, form_page, posted
from ..draft import change_draft, discard_draft, put_rule
from ..queries.policies import lines_of, preview_mapping
from ..queries.recent import actions_seen
from .forms import Amounts, SettingsForm, items_of
from .mapping_form import MappingForm
from .rule_form import Conditions, RuleForm
from .trying import trial_of


def find_policy(policy_id: UUID) -> Policy:
    return get_visible(Policy.objects.select_related("agent__policy", "published_by"), policy_id)


def _draft(policy_id: UUID) -> Policy:
    policy = find_policy(policy_id)
    _require_draft(policy)
    return policy


def _require_draft(policy: Policy) -> None:
    if policy.number:
        raise Conflict(f"This has been published, as version {policy.number}. Start a new draft to change it.")


def revision_seen(request: Request, policy: Policy) -> int:
    return number_posted(request, "revision") if request.method == "POST" else policy.revision


def number_posted(request: Request, name: str) -> int:
    """The number in a hidden field, or 0."""
    text = request.POST.get(name, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else 0


def about(policy: Policy) -> dict[str, object]:
    return {"policy": policy, "agent": policy.agent, "revision": policy.revision}


def _editable(request: Request, policy_id: UUID) -> Policy:
    """The draft to show. If it has been published meanwhile, saving refuses it, and the form keeps its input."""
    return find_policy(policy_id) if request.method == "POST" else _draft(policy_id)


def _context(request: Request, policy: Policy, version: Version) -> dict[str, object]:
    """What each of the editor's pages shows. It carries the draft's present revision, even after a conflict."""
    return about(policy) | {"seen": actions_seen(policy.agent, request.user), "version": version.signed}


def _page(
    request: Request, policy: Policy, name: str, context: dict[str, Any], *parts: Any, save: Callable[[], HttpResponse]
) -> HttpResponse:
    def save_draft() -> HttpResponse:
        _require_draft(policy)
        return save()

    to_check = () if policy.number else parts
    return form_page(request, f"policy/{name}.html", context, *to_check, save=save_draft)


def _is_stale(request: Request, policy: Policy) -> bool:
    return revision_seen(request, policy) != policy.revision


def _brought_up_to_date(request: Request, policy: Policy, current: Version) -> tuple[Any, list[NewerChange]]:
    """The posted form with others' changes to the draft merged in, and those changes."""
    seen = Version.posted(request.POST)
    if not (seen and _is_stale(request, policy)):
        return posted(request), []
    return merged(seen, current, request.POST), changes_since(seen, current, request.POST)


def _save_merged(request: Request, policy: Policy, conflict: list[NewerChange], changes: Mapping[str, object]) -> None:
    """Save a form whose fields are all in its version, so that changes to the rest of the draft do not matter."""
    if conflict or (_is_stale(request, policy) and not Version.posted(request.POST)):
        raise Conflict(STALE)
    change_draft(policy_id=policy.pk, revision=policy.revision, changes=changes, by=request.user)
    messages.success(request, "Saved in the draft.")


def _rule(policy: Policy, number: int) -> Rule:
    if not 1 <= number <= len(policy.rules):
        raise NotVisible(f"This draft has no rule {number}.")
    return policy.terms.rules[number - 1]


def rule(request: Request, policy_id: UUID, number: int | None = None) -> HttpResponse:
    policy = _editable(request, policy_id)
    digests = [digest(each.as_written())[:12] for each in policy.terms.rules]
    opened_at = number
    if number and _is_stale(request, policy):
        number = _number_now(number, seen=request.POST.get("rules", "").split(), now=digests)
    before = _rule(policy, number) if number else None
    conditions = [each.as_json() for each in before.when] if before else []
    if request.method == "POST" and request.htmx:
        typed = Conditions(request.POST, initial=conditions, prefix="when")
        return render(request, "policy/trial.html", {"tried": trial_of(request, policy, number, typed, before)})
    stored_rows = {"Condition": Conditions(initial=conditions, prefix="when")}
    current = version_of(
        RuleForm(None, before, default_team=policy.team),
        stored_rows,
        key=lambda row: row.prefix,
        facts=lines_of(policy),
    )
    context = _context(request, policy, current)
    data, conflict = _brought_up_to_date(request, policy, current)
    if opened_at and not number:
        data = request.POST.copy()
        data["when-INITIAL_FORMS"] = "0"
        conflict = [change for change in conflict if not change.label]
        context["conflict_advice"] = "The rule that you opened is no longer there. Saving adds yours as a new rule."
    form = RuleForm(data, before, default_team=policy.team)
    rows = Conditions(data, initial=conditions, prefix="when")

    def save() -> HttpResponse:
        if _is_stale(request, policy):
            raise Conflict(STALE)
        made = form.rule(items_of(rows))
        saved = put_rule(policy_id=policy_id, revision=policy.revision, number=number, rule=made, by=request.user)
        messages.success(request, f"Saved in the draft. {made.sentence}.")
        if "more" in request.POST:
            return redirect("admin:policy-rule", policy_id, number or len(saved.rules))
        return redirect(policy)

    context |= {"form": form, "rows": rows, "number": number, "rules": " ".join(digests), "conflict": conflict}
    context["marks"] = MARK_WORDS
    context["tried"] = lambda: trial_of(request, policy, number, rows, before)
    if "try" in request.POST:  # Without JavaScript. The rest of the form may be unfinished, and is not checked.
        form.errors.clear()
        return render(request, "policy/rule.html", context)
    return _page(request, policy, "rule", context, rows, form, save=save)


def _number_now(number: int, *, seen: list[str], now: list[str]) -> int | None:
    """Where the rule that a page showed now stands, given the digests of the rules then and now. None if it is gone."""
    index = number - 1
    if index < len(seen) and now.count(seen[index]) == 1 == seen.count(seen[index]):
        return now.index(seen[index]) + 1
    for _, start, end, new_start, new_end in SequenceMatcher(None, seen, now, autojunk=False).get_opcodes():
        if start <= index < end and end - start == new_end - new_start:  # It has been edited where it stands.
            return new_start + index - start + 1
    return None


def arrange(request: Request, policy_id: UUID, number: int) -> HttpResponse:
    policy = _draft(policy_id)
    way = request.POST.get("way", "")
    kept = None if way == "remove" else _rule(policy, number)
    to = number + {"up": -1, "down": 1}.get(way, 0)
    revision = revision_seen(request, policy)
    put_rule(policy_id=policy_id, revision=revision, number=number, rule=kept, to=max(to, 1), by=request.user)
    return redirect(policy)


def settings(request: Request, policy_id: UUID) -> HttpResponse:
    policy = _editable(request, policy_id)
    amounts = [each.as_json() for each in policy.terms.amounts]
    stored_rows = {"Amount": Amounts(initial=amounts, prefix="amounts")}
    current = version_of(SettingsForm(None, policy), stored_rows, key=lambda row: row.initial["action"])
    data, conflict = _brought_up_to_date(request, policy, current)
    form = SettingsForm(data, policy)
    rows = Amounts(data, initial=amounts, prefix="amounts")

    def save() -> HttpResponse:
        _save_merged(request, policy, conflict, form.changes(items_of(rows)))
        return redirect(policy)

    context = _context(request, policy, current) | {"form": form, "rows": rows, "conflict": conflict}
    return _page(request, policy, "settings", context, rows, form, save=save)


def mapping(request: Request, policy_id: UUID) -> HttpResponse:
    policy = _editable(request, policy_id)
    current = version_of(MappingForm(None, policy.mapping), {})
    data, conflict = _brought_up_to_date(request, policy, current)
    form = MappingForm(data, policy.mapping)

    def save() -> HttpResponse:
        _save_merged(request, policy, conflict, {"mapping": form.mapping})
        return redirect(request.path)

    previews = preview_mapping(policy, request.user)
    context = _context(request, policy, current) | {"form": form, "previews": previews, "conflict": conflict}
    return _page(request, policy, "mapping", context, form, save=save)


def discard(request: Request, policy_id: UUID) -> HttpResponse:
    revision = revision_seen(request, _draft(policy_id))
    agent = discard_draft(policy_id=policy_id, revision=revision, by=request.user, now=timezone.now())
    messages.success(request, "The draft is discarded.")
    return redirect(agent.policy or "admin:index")
