from typing import Any

from merehaven.doctor import Verdict, examine
from reviews.domain.errors import Invalid
from reviews.domain.words import listed
from reviews.management import base


class Command(base.Command):
    help = "Check this installation and say what to put right. It changes nothing, and exits with 1 on a failure."

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for finding in examine():
            self.stdout.write(f"{finding.verdict:<6}{finding.subject:<11}{finding.text}")
            self.stdout.flush()
            if finding.verdict is Verdict.FAIL:
                failed.append(finding.subject)
        if failed:
            raise Invalid(f"These checks failed: {listed(failed, 'and')}.")
