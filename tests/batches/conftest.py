import io

import pytest
from django.core.management import call_command

from ..graphs.outside import asking


@pytest.fixture
def start_file(world, tmp_path):
    """Run `merehaven start` on a file with this content, and return what it prints."""
    world.host("asker", asking("Go on?"))

    def run(content, *options, agent="asker"):
        file = tmp_path / "march.csv"
        file.write_text(content)
        out = io.StringIO()
        call_command("start", agent, str(file), *options, stdout=out, stderr=io.StringIO())
        return out.getvalue()

    return run
