"""Templates stay readable: one element to a line, and a partial for what repeats."""

from pathlib import Path

TEMPLATES = Path(__file__).parents[2] / "templates"


def test_no_template_has_a_line_of_160_characters():
    templates = sorted(TEMPLATES.rglob("*.html"))
    assert templates
    too_long = [
        f"{template.relative_to(TEMPLATES)}:{number}"
        for template in templates
        for number, line in enumerate(template.read_text().splitlines(), 1)
        if len(line) >= 160
    ]
    assert too_long == []
