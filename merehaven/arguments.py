"""Arguments of the commands that run without Django."""

from argparse import ArgumentParser
from typing import NoReturn

from reviews.domain.errors import Invalid


class Parser(ArgumentParser):
    """An argument parser that reports a mistake in one line."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(prog=f"merehaven {command}", description=description)

    def error(self, message: str) -> NoReturn:
        raise Invalid(f"{message}. See “{self.prog} --help”.")
