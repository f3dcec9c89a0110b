"""What Merehaven's commands share: a mistake is one line, and the help shows only their own options."""

from argparse import SUPPRESS
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from ..domain.errors import Invalid
from ..domain.values import storable


class Command(BaseCommand):
    requires_system_checks = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        def refuse(message: str) -> NoReturn:
            raise Invalid(f"{message[:1].upper()}{message[1:]}. See “merehaven {subcommand} --help”.")

        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.error = refuse  # type: ignore[method-assign]
        return parser

    def add_base_argument(self, parser: CommandParser, *args: Any, **kwargs: Any) -> None:
        kwargs["help"] = SUPPRESS
        parser.add_argument(*args, **kwargs)

    def execute(self, *args: Any, **options: Any) -> str | None:
        if any(isinstance(value, str) and storable(value) != value for value in options.values()):
            raise Invalid("An argument is not valid UTF-8.")
        return super().execute(*args, **options)
