"""The docs' relative links and anchors resolve, and the index leads to every page."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
INDEX = ROOT / "docs/README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *DOCS]


@cache
def tokens_in(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    """Yield the file and the anchor of each relative link and picture."""
    for block in tokens_in(page):
        for token in block.children or []:
            if token.type not in ("link_open", "image"):
                continue
            address = urlsplit(token.attrGet("href") or token.attrGet("src"))
            if address.scheme or address.netloc:
                continue
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            yield target, unquote(address.fragment)


def anchors_in(page):
    """Yield each heading's anchor as GitHub makes it. A repeated heading gets a number."""
    seen = Counter()
    for opening, heading in pairwise(tokens_in(page)):
        if opening.type == "heading_open":
            text = "".join(token.content for token in heading.children)
            anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in PAGES:
        for target, anchor in links_in(page):
            if not target.exists():
                broken.append(f"{page.relative_to(ROOT)}: there is no {target}")
            elif anchor and anchor not in anchors_in(target):
                broken.append(f"{page.relative_to(ROOT)}: {target.name} has no #{anchor}")
    assert broken == []


def test_every_page_is_reachable_from_the_index():
    unreached = set(DOCS) - {INDEX}
    to_read = [INDEX]
    while to_read:
        for target, _anchor in links_in(to_read.pop()):
            if target in unreached:
                unreached.remove(target)
                to_read.append(target)
    assert unreached == set()
