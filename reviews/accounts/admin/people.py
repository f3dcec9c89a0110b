"""The admin's pages for accounts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone
from django.utils.html import format_html

from ...admin.base import VersionCheckedAdmin, acting
from ...admin.pages import route
from ...domain.errors import Invalid, NotAllowed
from ...domain.roles import Role
from ...models import GENERAL, AccountRequest, Person, Team
from .. import account_changes, lockout, people
from ..account_requests import PAGE
from ..password_links import IssuedLink, invitation_ends_at, is_invited, issue_first_link
from ..queries import invited_people
from .account_requests import requests, show_links
from .invitations import invite_people


class PersonForm(forms.ModelForm):  # type: ignore[type-arg]
    editor: Person

    class Meta:
        model = Person
        fields = ["username", "email", "role", "teams", "granted_agents", "is_active"]
        widgets = {"teams": forms.CheckboxSelectMultiple, "granted_agents": forms.CheckboxSelectMultiple}
        help_texts = {
            "is_active": "Accounts are deactivated, not deleted, because receipts name them.",
            "email": "For notifications and password links. Only admins can set it.",
            "role": "Once there are two admins, a second must confirm a new one.",
            "teams": "People see only their teams’ work. Auditors see everything. Teams give a service nothing.",
            "granted_agents": "A service reads and writes to its own threads, and to every thread of these agents.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("email", "role", "teams") if self.instance.is_sso else ():
            self.fields[name].disabled = True
            self.fields[name].help_text = "This account uses single sign-on, so the provider decides this."

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if self.errors:
            return given
        try:
            people.check_own_change(
                self.instance,
                role=given["role"],
                teams=list(given["teams"]),
                is_active=given["is_active"],
                by=self.editor,
            )
        except NotAllowed as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return given


@contextmanager
def _saying_why_not(request: HttpRequest) -> Iterator[None]:
    """Show a refusal about one of the selected people, and go on to the next."""
    try:
        yield
    except (Invalid, NotAllowed) as refusal:
        messages.warning(request, str(refusal))


def _say_it_waits(request: HttpRequest, waiting: AccountRequest) -> None:
    text = 'It takes two admins to {}. <a href="{}">Your request</a> waits for a second.'
    messages.warning(request, format_html(text, waiting, PAGE))


class Invited(admin.SimpleListFilter):
    title = parameter_name = "invitation"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("open", "Not yet accepted")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(pk__in=invited_people()) if self.value() else queryset


@admin.register(Person)
class PersonAdmin(VersionCheckedAdmin):
    form = PersonForm
    change_form_template = "accounts/person.html"
    change_list_template = "accounts/people.html"
    list_display = ["username", "role", "team_names", "signs_in_with", "is_active", "last_login"]
    list_filter = ["role", "teams", "is_active", Invited]
    search_fields = ["username", "display_name", "email"]
    actions = ["issue_links", "unlock", "remove_authenticator"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Person]:
        return Person.objects.prefetch_related("teams", "link_issued_by")

    def get_urls(self) -> list[URLPattern]:
        return [
            route("invite/", invite_people, "invite", "GET", "POST"),
            route("requests/", requests, "account-requests", "GET", "POST"),
            *super().get_urls(),
        ]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        general = Team.objects.filter(name__iexact=GENERAL)
        return {"teams": list(general), **super().get_changeform_initial_data(request)}

    @admin.display(description="Teams")
    def team_names(self, person: Person) -> str:
        return ", ".join(team.name for team in person.own_teams)

    @admin.display(description="Signs in with")
    def signs_in_with(self, person: Person) -> str:
        if not person.has_password:
            if person.is_sso:
                return "Single sign-on"
            return "Tokens" if person.role == Role.SERVICE else "One click"
        if invitation_ends_at(person, now=timezone.now()):
            return "Invitation pending"
        if is_invited(person) and person.link_issued_by:
            return "Invitation expired"
        if not person.has_usable_password():
            return "No password yet"
        way = "Password and code" if person.totp_secret else "Password"
        return f"{way} (locked)" if lockout.is_locked(person, now=timezone.now()) else way

    @admin.action(description="Issue password links or new invitations for the selected people")
    def issue_links(self, request: HttpRequest, queryset: QuerySet[Person]) -> HttpResponse | None:
        links: list[IssuedLink] = []
        for person in queryset:
            with _saying_why_not(request):
                result = account_changes.reset_password(person_id=person.pk, by=acting(request), now=timezone.now())
                if isinstance(result, AccountRequest):
                    _say_it_waits(request, result)
                else:
                    links.append(result)
        return show_links(request, links)

    @admin.action(description="Unlock the selected people")
    def unlock(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        not_locked = []
        for person in queryset:
            with _saying_why_not(request):
                if people.unlock(person, by=acting(request), now=timezone.now()):
                    messages.success(request, f"The account {person} is unlocked.")
                else:
                    not_locked.append(person)
        if len(not_locked) > 1:
            messages.warning(request, f"{len(not_locked):,} of the accounts were not locked.")
        elif not_locked:
            messages.warning(request, f"The account {not_locked[0]} is not locked.")

    @admin.action(description="Remove the authenticators of the selected people")
    def remove_authenticator(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        for person in queryset:
            with _saying_why_not(request):
                by = acting(request)
                if waiting := account_changes.reset_authenticator(person_id=person.pk, by=by, now=timezone.now()):
                    _say_it_waits(request, waiting)
                else:
                    messages.success(request, f"Now {person} is signed out, and needs only a password to sign in.")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["is_invited"] = context["original"] and is_invited(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.editor = acting(request)
        return form

    def save_model(self, request: HttpRequest, obj: Person, form: Any, change: bool) -> None:
        teams = list(form.cleaned_data["teams"])
        agents = list(form.cleaned_data["granted_agents"])
        for waiting in account_changes.edit_account(
            obj, teams=teams, agents=agents, by=acting(request), now=timezone.now()
        ):
            _say_it_waits(request, waiting)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing: the operation has saved the teams and the agents."""

    def response_add(self, request: HttpRequest, obj: Person, post_url_continue: str | None = None) -> HttpResponse:
        reply = super().response_add(request, obj, post_url_continue)
        link = issue_first_link(person_id=obj.pk, by=acting(request), now=timezone.now())
        return show_links(request, [link] if link else []) or reply
