from typing import Any

from merehaven.doctor import Level, examine
from reviews.domain.errors import Invalid
from reviews.domain.words import listed
from reviews.management import base


class Command(base.Command):
    help = "Check this installation and say what to put right. It changes nothing, and exits with 1 on a failure."

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for diagnosis in examine():
            self.stdout.write(f"{diagnosis.level:<6}{diagnosis.subject:<11}{diagnosis.text}")
            self.stdout.flush()
            if diagnosis.level is Level.FAIL:
                failed.append(diagnosis.subject)
        if failed:
            raise Invalid(f"These checks failed: {listed(failed, 'and')}.")
