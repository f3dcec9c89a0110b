from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from ...connections.connect import RECENT, connect, fetch_older
from ...domain.words import counted, listed
from ...models import ActorType
from .. import base


class Command(base.Command):
    help = "Register the graphs of an Agent Server as remote agents. Its pauses then join the queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL")
        parser.add_argument(
            "--api-key-env",
            default="",
            metavar="NAME",
            help="the variable that holds its key or token; MEREHAVEN_SERVER_KEYS must list it, here and under `up`",
        )
        parser.add_argument(
            "--fetch-older", action="store_true", help=f"also take in pauses more than {RECENT.days} days old"
        )

    def handle(self, *args: Any, url: str, api_key_env: str, **options: Any) -> None:
        server, agents = connect(url=url, api_key_variable=api_key_env, by=ActorType.OPERATOR, now=timezone.now())
        self.stdout.write(f"Connected to {server}. Its agents: {listed((agent.name for agent in agents), 'and')}.")
        older = counted(server.older_pauses, "paused thread")
        if options["fetch_older"]:
            fetch_older(server=server, by=ActorType.OPERATOR, now=timezone.now())
            self.stdout.write(f"Fetching {older} from before {RECENT.days} days ago too.")
        elif server.older_pauses:
            self.stdout.write(
                f"Left out, as more than {RECENT.days} days old: {older}. Add --fetch-older to take them."
            )
