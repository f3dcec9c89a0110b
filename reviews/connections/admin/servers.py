"""Agent Servers: connecting, testing and disconnecting."""

from __future__ import annotations

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format

from ...admin.base import VersionCheckedAdmin, acting
from ...domain.errors import Invalid
from ...domain.words import counted, listed
from ...models import Server
from ..connect import check_connection, connect, disconnect, fetch_older


class ServerForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Server
        fields = ["url", "api_key_variable"]
        help_texts = {
            "url": "Such as http://127.0.0.1:2024. Saving tests the connection and registers its graphs.",
            "api_key_variable": "The name of the environment variable that holds its key or token, if it needs one. "
            "The operator must list it for this address in MEREHAVEN_SERVER_KEYS. The key is never stored.",
        }

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if not self.errors:
            try:
                given["url"], _ = check_connection(given.get("url") or self.instance.url, given["api_key_variable"])
            except Invalid as error:
                raise forms.ValidationError(str(error)) from None
        return given


@admin.register(Server)
class ServerAdmin(VersionCheckedAdmin):
    form = ServerForm
    list_display = ["url", "health", "reached_at", "left_out"]
    actions = ["test_connection", "take_older", "stop_using"]
    change_form_template = "connections/server.html"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["url", "health", "reached_at", "left_out"] if obj else []

    def facts(self, obj: Server) -> list[str]:
        return ["It is connected." if obj.is_active else "It is disconnected. Saving connects it again."]

    @admin.display(description="Health")
    def health(self, server: Server) -> str:
        if not server.is_active:
            return "Disconnected. Save it to connect again."
        return f"Failing, {server.failures} tries so far. {server.cause}" if server.failures else "Healthy"

    @admin.display(description="Left out")
    def left_out(self, server: Server) -> str:
        if not (server.older_pauses and server.ignores_before):
            return "Nothing"
        before = date_format(timezone.localtime(server.ignores_before))
        return f"{counted(server.older_pauses, 'thread')} that paused before {before}"

    def save_model(self, request: HttpRequest, obj: Server, form: Any, change: bool) -> None:
        server, agents = connect(
            url=obj.url, api_key_variable=obj.api_key_variable, by=acting(request), now=timezone.now()
        )
        obj.pk = server.pk
        messages.info(request, f"Its agents: {listed((agent.name for agent in agents), 'and')}.")
        if server.older_pauses:
            messages.warning(request, f"Left out: {self.left_out(server)}. Open the server to fetch them.")

    @admin.action(description="Fetch the older pauses")
    def take_older(self, request: HttpRequest, queryset: QuerySet[Server]) -> None:
        for server in queryset.exclude(ignores_before=None):
            fetch_older(server=server, by=acting(request), now=timezone.now())
        messages.success(request, "The older pauses will join the queue in a moment.")

    @admin.action(description="Test the connection")
    def test_connection(self, request: HttpRequest, queryset: QuerySet[Server]) -> None:
        for server in queryset:
            try:
                _, graphs = check_connection(server.url, server.api_key_variable)
                messages.success(request, f"{server} answers, and has {len(graphs)} graphs.")
            except Invalid as error:
                messages.error(request, str(error))

    @admin.action(description="Disconnect")
    def stop_using(self, request: HttpRequest, queryset: QuerySet[Server]) -> None:
        for server in queryset.filter(is_active=True):
            disconnect(server=server, by=acting(request), now=timezone.now())
        messages.success(request, "No longer polled. Decisions on reviews that are already open are still delivered.")
