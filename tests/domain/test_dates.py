"""Moving the dates in a probe's text."""

import pytest

from reviews.domain.dates import moved


@pytest.mark.parametrize(
    ("text", "later"),
    [
        ("on 2030-12-20T09:30:00Z", "on 2031-01-01T09:30:00Z"),
        ("20/12/2030 and 5.1.2031", "01/01/2031 and 17.1.2031"),
        ("Friday 20 December 2030", "Wednesday 1 January 2031"),
        ("the 10th Mar, or March 10, 2031", "the 22nd Mar, or March 22, 2031"),
        (
            "INV-2030-12-20, 2030-13-40, version 1.2.3, May 12.50",
            "INV-2030-12-20, 2030-13-40, version 1.2.3, May 12.50",
        ),
    ],
)
def test_each_date_keeps_its_spelling_and_nothing_else_changes(text, later):
    assert moved({"note": [text, 7]}, 12) == {"note": [later, 7]}
