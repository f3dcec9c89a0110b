from importlib import import_module

from django.contrib.admin import apps

_ADMINS = (
    "accounts.admin.people",
    "accounts.admin.teams",
    "accounts.admin.tokens",
    "connections.admin.agents",
    "connections.admin.servers",
    "erasure.admin",
    "notifications.admin",
    "policy.admin.checklists",
    "policy.admin.policies",
)


class AdminConfig(apps.SimpleAdminConfig):
    default_site = "reviews.admin.site.Site"

    def ready(self) -> None:
        super().ready()
        for module in _ADMINS:
            import_module(f"reviews.{module}")
