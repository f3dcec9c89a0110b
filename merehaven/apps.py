from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from .reconnecting import drain_when_one_is_dead


class WiringConfig(AppConfig):
    name = "merehaven"

    def ready(self) -> None:
        # Operations send tasks by name, through whichever Celery application is the default.
        import_module("merehaven.celery")
        connection_created.connect(drain_when_one_is_dead)
