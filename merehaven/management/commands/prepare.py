from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from merehaven import hosting
from merehaven.schema import set_up_database
from reviews.accounts.demo import make_demo_accounts, require_real_home
from reviews.accounts.sign_in import first_admin_key, needs_first_admin
from reviews.connections.register import register_hosted
from reviews.connections.versions import mark_the_rest_unavailable, missing_versions, unused_versions
from reviews.domain.words import listed, shorten
from reviews.management import base
from reviews.monitoring.heartbeats import record_deployment
from reviews.monitoring.queries.projects import graphs_on_workers
from reviews.runtime import catalog
from reviews.runtime.agents import close_runtimes


class Command(base.Command):
    help = "Migrate the database and register the configured graphs. Run it once for each release; `up` does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--alone", action="store_true", help=SUPPRESS)  # As `up` is, with no other worker.

    def handle(self, *args: Any, alone: bool, **options: Any) -> None:
        set_up_database(thoroughly=True)
        try:
            self._register(is_alone=alone)
        finally:
            close_runtimes()

    def _register(self, *, is_alone: bool) -> None:
        now = timezone.now()
        sandbox = import_module(f"{settings.MEREHAVEN_SANDBOX}.demo") if settings.MEREHAVEN_DEMO else None
        since = sandbox.founded(now) if sandbox else now
        if sandbox:
            make_demo_accounts(now=since)
            sandbox.register(now=now, since=since)
        else:
            require_real_home()
        agents = register_hosted(now=now)
        elsewhere = set() if is_alone else graphs_on_workers()
        mark_the_rest_unavailable(elsewhere | set(catalog.sources()))
        hosting.remember(settings.MEREHAVEN_HOME)
        if sandbox:
            sandbox.fill_queue(now=now, since=since)
        if agents:
            self.stdout.write(f"Hosting {listed((agent.name for agent in agents), 'and')}.")
        for project in catalog.configured():
            if project.unused_keys:
                keys = listed([f"“{shorten(key, 40)}”" for key in project.unused_keys], "and")
                self.stdout.write(f"Merehaven does not use {keys} in the langgraph.json of “{project.name}”.")
        for warning in (*missing_versions(), *unused_versions()):
            self.stdout.write(warning)
        record_deployment()
        if needs_first_admin():
            link = settings.MEREHAVEN_URL + reverse("first-admin", args=[first_admin_key()])
            self.stdout.write(f"There is no admin yet. To become the first, open this within a day:\n  {link}")
