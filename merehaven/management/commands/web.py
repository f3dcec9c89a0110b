from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from reviews.management import base


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Import every view before forking, so that the processes share that memory. No connection is open yet.
        get_resolver().check()
        return get_wsgi_application()


class Command(base.Command):
    help = "Serve the pages and the API. `up` runs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--fd", type=int, required=True, help="a socket that is already listening")

    def handle(self, *args: Any, fd: int, **options: Any) -> None:
        _Server(
            {
                "bind": f"fd://{fd}",
                "workers": settings.MEREHAVEN_WEB_PROCESSES,
                "worker_class": "gthread",
                "threads": 8,
                "preload_app": True,
                "graceful_timeout": 3,
                "loglevel": "warning",
                "control_socket_disable": True,
            }
        ).run()
