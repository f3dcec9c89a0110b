"""People."""

from __future__ import annotations

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from ..domain.errors import NotAllowed
from ..domain.roles import Role
from ..models import Person
from ..operations import accounts, lockout, two_step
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
            "email": "For notifications and password resets. Only admins can set it.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("email", "role", "teams", "new_password") if self.instance.is_sso else ():
            self.fields[name].disabled = True
            self.fields[name].help_text = "This account uses single sign-on, so the provider decides this."

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if self.errors:
            return given
        if self.instance._state.adding and given["role"] != Role.SERVICE and not given["new_password"]:
            self.add_error("new_password", "A person needs a password to sign in with.")
        elif given["new_password"] and self.instance == self.editor:
            self.add_error("new_password", accounts.OWN_PASSWORD)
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
    list_display = ["username", "role", "team_names", "signs_in_with", "is_active", "last_login"]
    list_filter = ["role", "teams", "is_active"]
    search_fields = ["username", "email"]
    actions = ["unlock", "remove_authenticator"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Person]:
        return Person.objects.prefetch_related("teams")

    @admin.display(description="Teams")
    def team_names(self, person: Person) -> str:
        return ", ".join(team.name for team in person.own_teams)

    @admin.display(description="Signs in with")
    def signs_in_with(self, person: Person) -> str:
        if not person.has_password:
            return "Single sign-on" if person.is_sso else "One click" if person.role != Role.SERVICE else "Tokens"
        way = "Password and code" if person.totp_secret else "Password"
        return f"{way} (locked)" if lockout.is_locked(person, now=timezone.now()) else way

    @admin.action(description="Unlock the selected people")
    def unlock(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        for person in queryset:
            accounts.unlock(person, by=acting(request), now=timezone.now())
        messages.success(request, "They can try to sign in again.")

    @admin.action(description="Remove the authenticators of the selected people")
    def remove_authenticator(self, request: HttpRequest, queryset: QuerySet[Person]) -> None:
        with transaction.atomic():
            for person in queryset:
                two_step.remove_authenticator(person, by=acting(request), now=timezone.now())
        messages.success(request, "They are signed out, and can sign in with a password alone to add another.")

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.editor = acting(request)
        form.base_fields["teams"].help_text = "People see only their teams’ work. Auditors see everything."
        return form

    def save_model(self, request: HttpRequest, obj: Person, form: Any, change: bool) -> None:
        teams, password = list(form.cleaned_data["teams"]), form.cleaned_data["new_password"] or None
        accounts.save_account(obj, teams=teams, password=password, by=acting(request), now=timezone.now())
