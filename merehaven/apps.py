from importlib import import_module

from django.apps import AppConfig


class WiringConfig(AppConfig):
    name = "merehaven"

    def ready(self) -> None:
        # Operations send tasks by name, through whichever Celery application is the default.
        import_module("merehaven.celery")
