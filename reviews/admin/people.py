"""People and tokens."""

from __future__ import annotations

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from ..domain.errors import NotAllowed
from ..domain.roles import Role
from ..models import Person, Token
from ..operations import accounts
from .base import Kept, acting


class PersonForm(forms.ModelForm):  # type: ignore[type-arg]
    editor: Person
    new_password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text="At least 12 characters. Leave it empty to keep the present one. Services have none.",
    )

    class Meta:
        model = Person
        fields = ["username", "email", "role", "teams", "is_active"]
        widgets = {"teams": forms.CheckboxSelectMultiple}
        help_texts = {
            "is_active": "Accounts are deactivated, not deleted, because receipts name them.",
            "email": "For notifications. Only admins can set it.",
        }

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if self.errors:
            return given
        if self.instance._state.adding and given["role"] != Role.SERVICE and not given["new_password"]:
            self.add_error("new_password", "A person needs a password to sign in with.")
        try:
            accounts.check_own_change(
                self.instance,
                role=given["role"],
                teams=list(given["teams"]),
                is_active=given["is_active"],
                by=self.editor,
            )
        except NotAllowed as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return given


@admin.register(Person)
class PersonAdmin(Kept):
    form = PersonForm
    list_display = ["username", "role", "team_names", "is_active", "last_login"]
    list_filter = ["role", "teams", "is_active"]
    search_fields = ["username", "email"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Person]:
        return Person.objects.prefetch_related("teams")

    @admin.display(description="Teams")
    def team_names(self, person: Person) -> str:
        return ", ".join(team.name for team in person.own_teams)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.editor = acting(request)
        form.base_fields["teams"].help_text = "People see only their teams’ work. Auditors see everything."
        return form

    def save_model(self, request: HttpRequest, obj: Person, form: Any, change: bool) -> None:
        teams, password = list(form.cleaned_data["teams"]), form.cleaned_data["new_password"] or None
        accounts.save_account(obj, teams=teams, password=password, by=acting(request), now=timezone.now())


class TokenForm(forms.Form):
    person = forms.ModelChoiceField(
        Person.objects.filter(role=Role.SERVICE, is_active=True),
        label="Service",
        help_text="A person’s token comes only from the command “merehaven token”.",
    )


@admin.register(Token)
class TokenAdmin(Kept):
    list_display = ["hint", "person", "created_at", "revoked_at"]
    list_display_links = None
    list_filter = [("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["person__username", "hint"]
    fields = readonly_fields = ("hint", "person", "created_at", "revoked_at")
    actions = ["revoke"]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = TokenForm(request.POST if request.method == "POST" else None)
        context = self.admin_site.each_context(request) | {
            "title": "Issue an API token",
            "opts": self.opts,
            "form": form,
        }
        if form.is_valid():
            context["secret"] = accounts.issue_token(
                person=form.cleaned_data["person"], by=acting(request), now=timezone.now()
            )
        return TemplateResponse(request, "admin/issue_token.html", context)

    @admin.action(description="Revoke the selected tokens")
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        for token in queryset:
            accounts.revoke_token(token_id=token.pk, by=acting(request), now=timezone.now())
        messages.success(request, "Those tokens no longer work.")
