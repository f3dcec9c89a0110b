"""The admin site and its front page. It uses the product's own sign-in."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone

# Each list by its model's name, under its heading on the front page, with what it is for.
_SECTIONS = {
    "Agents and their rules": {
        "agent": "Each agent whose requests are reviewed, with its stage and its policy.",
        "policy": "Which proposals are allowed, denied or reviewed, and by whom.",
        "checklist": "What a reviewer must confirm before deciding.",
        "server": "LangGraph servers whose graphs are reviewed here.",
    },
    "People and access": {
        "person": "Accounts with their roles and teams, for people and for services.",
        "team": "Working time, limits, probes and the daily cap.",
        "token": "What a service calls the API with.",
    },
    "Messages and data": {
        "address": "Mailboxes, webhooks and chat channels that are told of events.",
        "dispatch": "The emails and webhooks of the last 30 days, and why any failed.",
        "legalhold": "Erase a customer, or keep their records from being erased.",
    },
}
_PURPOSES = {name: purpose for section in _SECTIONS.values() for name, purpose in section.items()}


@dataclass(frozen=True)
class Place:
    name: str
    purpose: str
    url: str
    add_url: str | None


class Site(admin.AdminSite):
    site_header = site_title = "Merehaven"
    enable_nav_sidebar = False

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"purposes": _PURPOSES}

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        lists = {each["object_name"].lower(): each for app in self.get_app_list(request) for each in app["models"]}
        sections = {
            heading: [
                Place(lists[name]["name"], purpose, lists[name]["admin_url"], lists[name]["add_url"])
                for name, purpose in purposes.items()
            ]
            for heading, purposes in _SECTIONS.items()
        }
        purpose = "A model that scores an agent’s proposals, and how well it agrees with people."
        sections["Agents and their rules"].append(Place("Judges", purpose, reverse("judges"), None))
        # Django makes this site before it has loaded any model.
        from ..accounts.queries import teams_lacking_holidays, teams_left_waiting
        from ..models import AccountRequest, Person
        from ..policy.queries.undeclared import undeclared_actions
        from .guide import guide_for

        assert isinstance(request.user, Person)
        context = {
            "guide": guide_for(request.user, now=timezone.now()),
            "sections": sections,
            "undeclared": undeclared_actions(request.user),
            "account_requests": AccountRequest.objects.select_related("person", "requested_by"),
            "teams_lacking_holidays": teams_lacking_holidays(),
            "teams_left_waiting": teams_left_waiting(),
        }
        return TemplateResponse(request, "admin/home.html", context)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: dict[str, Any] | None = None) -> Any:
        return self.index(request)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise PermissionDenied
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("account")

    def password_change_done(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("account")
