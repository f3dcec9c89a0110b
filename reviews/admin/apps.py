from importlib import import_module

from django.contrib.admin import apps


class AdminConfig(apps.SimpleAdminConfig):
    default_site = "reviews.admin.site.Site"

    def ready(self) -> None:
        super().ready()
        for module in (
            "people",
            "tokens",
            "teams",
            "checklists",
            "agents",
            "policies",
            "servers",
            "addresses",
            "erasure",
        ):
            import_module(f"reviews.admin.{module}")
