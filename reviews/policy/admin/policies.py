"""Policies: reading one, publishing a draft, and moving them in and out as files."""

from __future__ import annotations

import json
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern
from django.utils import timezone
from django.utils.http import content_disposition_header

from ...admin.pages import route
from ...core.textfiles import decode_text
from ...domain.routes import Verdict
from ...judge.queries.judges import idle_rules
from ...models import Person, Policy
from ...rules.mistakes import warnings_about
from ...web.pages import Request, form_page, posted
from ..draft import draft_policy, import_draft
from ..files import read_policy
from ..queries import policies as reads
from ..queries.deciders import staffing_warnings
from ..queries.open_reviews import has_reviews_to_move
from ..queries.recent import recent_proposals
from . import amounts, editor, publishing
from .editor import about, find_policy

_MAX_FILE_BYTES = 1_000_000


def show(request: Request, object_id: UUID) -> HttpResponse:
    policy = find_policy(object_id)
    terms = policy.terms
    *details, otherwise = reads.rule_details(policy)
    warnings = warnings_about(terms, recent_proposals(policy.agent, request.user))
    warnings += idle_rules(policy, now=timezone.now())
    is_in_force = policy.agent.policy_id == policy.pk
    context = about(policy) | {
        "rules": [
            {
                "rule": rule,
                "detail": "On the same terms as anything else." if detail == otherwise else detail,
                "warnings": [text for at, text in warnings if at == number],
            }
            for number, (rule, detail) in enumerate(zip(terms.rules, details, strict=True), 1)
        ],
        "otherwise": otherwise,
        "staffing": staffing_warnings(policy) if is_in_force or not policy.number else [],
        "undecided": is_in_force and has_reviews_to_move(policy),
        "has_allow": any(rule.then is Verdict.ALLOW for rule in terms.rules),
        "versions": policy.agent.policies.select_related("published_by")[:20],
        "editors": Person.objects.filter(pk__in=policy.editors),
    }
    return render(request, "policy/policy.html", context)


def start_draft(request: Request, policy_id: UUID) -> HttpResponse:
    draft = draft_policy(agent_id=find_policy(policy_id).agent_id, by=request.user)
    return redirect("admin:policy-add-rule", draft.pk) if request.POST.get("then") == "add-rule" else redirect(draft)


def export(request: Request, policy_id: UUID) -> HttpResponse:
    policy = find_policy(policy_id)
    disposition = content_disposition_header(True, f"{policy.agent.name}-{policy.number or 'draft'}.json") or ""
    text = json.dumps(reads.describe_policy(policy), indent=2) + "\n"
    return HttpResponse(text, content_type="application/json", headers={"Content-Disposition": disposition})


class ImportForm(forms.Form):
    file = forms.FileField(help_text="JSON, as Export gives it.")
    replace = forms.BooleanField(label="Replace a draft that someone has edited", required=False)

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > _MAX_FILE_BYTES:
            raise forms.ValidationError(f"A policy can have {_MAX_FILE_BYTES:,} bytes at most.")
        return self.cleaned_data["file"]


def import_file(request: Request, policy_id: UUID) -> HttpResponse:
    policy = find_policy(policy_id)
    form = ImportForm(posted(request), request.FILES or None)

    def save() -> HttpResponse:
        file = form.cleaned_data["file"]
        read = read_policy(decode_text(file.read(), file.name), name=file.name)
        content = reads.content_of(read)
        draft = import_draft(agent=policy.agent, content=content, replace=form.cleaned_data["replace"], by=request.user)
        messages.success(request, "Imported as the draft.")
        if warning := reads.of_another_agent(read, policy.agent):
            messages.warning(request, warning)
        return redirect(draft)

    return form_page(request, "policy/import.html", about(policy) | {"form": form}, form, save=save)


@admin.register(Policy)
class PolicyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["__str__", "state", "rule_count", "published_at", "published_by"]
    list_filter = ["agent"]
    list_select_related = ["agent", "published_by"]
    actions = None
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # A draft begins as a copy of the version in force.

    @admin.display(description="State")
    def state(self, policy: Policy) -> str:
        if policy.agent.policy_id == policy.pk:
            return "In force"
        return "Earlier" if policy.number else "Draft"

    @admin.display(description="Rules")
    def rule_count(self, policy: Policy) -> int:
        return len(policy.rules)

    def get_urls(self) -> list[URLPattern]:
        both = ("GET", "POST")
        at = "<uuid:policy_id>"
        return [
            *(url for url in super().get_urls() if url.name == "reviews_policy_changelist"),
            route("<uuid:object_id>/change/", show, "reviews_policy_change"),
            route("amounts/<uuid:review_id>/", amounts.declare, "policy-amount", *both),
            route(f"{at}/draft/", start_draft, "policy-draft", "POST"),
            route(f"{at}/rules/add/", editor.rule, "policy-add-rule", *both),
            route(f"{at}/rules/<int:number>/", editor.rule, "policy-rule", *both),
            route(f"{at}/rules/<int:number>/arrange/", editor.arrange, "policy-arrange", "POST"),
            route(f"{at}/settings/", editor.settings, "policy-settings", *both),
            route(f"{at}/mapping/", editor.mapping, "policy-mapping", *both),
            route(f"{at}/discard/", editor.discard, "policy-discard", "POST"),
            route(f"{at}/publish/", publishing.review_and_publish, "policy-publish", *both),
            route(f"{at}/open-reviews/", publishing.open_reviews, "policy-open-reviews", *both),
            route(f"{at}/export/", export, "policy-export"),
            route(f"{at}/import/", import_file, "policy-import", *both),
        ]
