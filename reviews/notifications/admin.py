"""Addresses for email, webhooks and chat, and the messages sent to them."""

from __future__ import annotations

from datetime import datetime
from typing import Any

import httpx
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format

from ..admin.base import SettingAdmin, VersionCheckedAdmin, acting
from ..domain.errors import Refusal
from ..domain.roles import Role
from ..domain.words import counted
from ..models import Address, AddressKind, Dispatch, Person
from ..models.fields import choices
from .addresses import rotate_secret, start_afresh
from .events import REQUEST_EVENTS, Event
from .outbound import NO_EMAIL
from .send import send_again, send_test


class AddressForm(forms.ModelForm):  # type: ignore[type-arg]
    events = forms.MultipleChoiceField(choices=choices(Event), widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Address
        fields = ["name", "kind", "target", "events", "team", "service", "is_active"]
        help_texts = {
            "target": "An email address, or a webhook’s URL. Messages carry links, never customers’ data.",
            "team": "Only this team’s reviews and threads. Empty for every team’s.",
            "service": "Only for the request events: the service whose requests this webhook hears of.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["service"].queryset = Person.objects.filter(role=Role.SERVICE)  # type: ignore[attr-defined]

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        events = set(given.get("events", ()))
        if not given.get("service"):
            if events.intersection(REQUEST_EVENTS):
                self.add_error("service", "Choose the service whose requests it is to hear of.")
        elif given.get("kind") != AddressKind.WEBHOOK:
            self.add_error("kind", "A service’s address must be a webhook.")
        elif events.difference(REQUEST_EVENTS):
            self.add_error("events", "A service’s webhook hears only the request events.")
        elif given.get("team"):
            self.add_error("team", "A service’s webhook hears of all of its requests, so leave this empty.")

    def clean_target(self) -> str:
        target = str(self.cleaned_data["target"])
        if self.cleaned_data.get("kind") == AddressKind.EMAIL:
            validate_email(target)
            if not settings.MEREHAVEN_SENDS_EMAIL:
                raise forms.ValidationError(NO_EMAIL)
            return target
        try:
            url = httpx.URL(target)
            if url.scheme in ("http", "https") and url.host and " " not in target:
                return target
        except (httpx.InvalidURL, ValueError):
            pass
        raise forms.ValidationError("Give a URL that starts with https:// or http://.")


@admin.register(Address)
class AddressAdmin(SettingAdmin):
    form = AddressForm
    list_display = ["name", "kind", "team", "service", "health", "is_active"]
    actions = ["test", "rotate"]
    view_on_site = False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return []
        return ["health", "secret", "rotation"] if obj.kind == AddressKind.WEBHOOK else ["health"]

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm[Any], change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and obj.is_active and {"target", "is_active"}.intersection(form.changed_data):
            start_afresh(obj, now=timezone.now())

    @admin.display(description="Rotation")
    def rotation(self, address: Address) -> str:
        old = len(address.signing_secrets(timezone.now())) - 1
        if old and address.old_secrets_until:
            until = _when(address.old_secrets_until)
            return f"Messages are also signed with {counted(old, 'earlier secret')} until {until}."
        return "To replace the secret, select this address in the list and choose “Rotate the signing secret”."

    @admin.display(description="Latest message")
    def health(self, address: Address) -> str:
        latest = Dispatch.objects.filter(address=address).first()
        state = _state(latest) if latest else "None yet"
        if address.wait_from and address.wait_until and address.wait_from <= timezone.now() < address.wait_until:
            return f"{state.removesuffix('.')}. It asked us to wait until {_when(address.wait_until)}."
        return state

    @admin.action(description="Send a test")
    def test(self, request: HttpRequest, queryset: QuerySet[Address]) -> None:
        for address in queryset:
            send_test(address=address, by=acting(request), now=timezone.now())
        messages.success(request, "On its way. Reload this page to see how it went.")

    @admin.action(description="Rotate the signing secret")
    def rotate(self, request: HttpRequest, queryset: QuerySet[Address]) -> None:
        for address in queryset:
            try:
                rotate_secret(address_id=address.pk, by=acting(request), now=timezone.now())
            except Refusal as refusal:
                messages.error(request, str(refusal))
            else:
                messages.success(request, f"The new secret of {address} is on its page. Pass it on within a day.")


def _when(moment: datetime) -> str:
    return date_format(timezone.localtime(moment), "DATETIME_FORMAT")


def _state(dispatch: Dispatch) -> str:
    if dispatch.sent_at:
        return "Sent"
    if not dispatch.cause:
        return "Sending"
    stands = "Retrying" if dispatch.send_at else "Gave up"
    return f"{stands} after {counted(dispatch.attempts, 'attempt')}. {dispatch.cause}"


class Failing(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("failing", "Failing")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.exclude(cause="") if self.value() else queryset


@admin.register(Dispatch)
class DispatchAdmin(VersionCheckedAdmin):
    list_display = ["created_at", "recipient", "text", "state"]
    list_display_links = None
    list_filter = [Failing, "address"]
    list_select_related = ["address", "person"]
    fields = readonly_fields = ("created_at", "recipient", "text", "state")
    actions = ["again"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display(description="To")
    def recipient(self, dispatch: Dispatch) -> str:
        return str(dispatch.address or dispatch.person)

    @admin.display(description="State")
    def state(self, dispatch: Dispatch) -> str:
        return _state(dispatch)

    @admin.action(description="Send again")
    def again(self, request: HttpRequest, queryset: QuerySet[Dispatch]) -> None:
        unsent = list(queryset.filter(sent_at=None))
        for dispatch in unsent:
            send_again(dispatch_id=dispatch.pk, by=acting(request), now=timezone.now())
        messages.success(request, f"Sending {counted(len(unsent), 'message')} again.")
