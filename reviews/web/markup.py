"""Agents' text and Markdown as HTML. Their text stays text: nothing in it can run, fetch or link to another page."""

import json
import re
from collections import Counter
from collections.abc import Collection

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from ..domain.proposals import CITATION
from ..domain.values import Json

_TAGS = {"p", "br", "strong", "em", "s", "code", "pre", "blockquote", "ul", "ol", "li", "hr", "h3"}
_TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
# Links and images stay as their source, so a reviewer reads the real address and cannot click it.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["link", "image", "autolink", "reference", "entity"])
# These reorder or hide text, so that what is read is not what is approved. Marks that scripts need are left.
_DECEIVING = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)


def visible(text: object) -> str:
    return _DECEIVING.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", str(text))


def markdown(text: str, passages: Collection[str] = ()) -> SafeString:
    """Render Markdown, or show it as plain text if rendering would lose some, such as a table's extra cells.

    A citation such as [2] links to its passage on the same page, if `passages` has that number.
    """

    def link(cited: re.Match[str]) -> str:
        return f'<a href="#passage-{cited[1]}">{cited[0]}</a>' if cited[1] in passages else cited[0]

    text = visible(text)
    tokens = _MARKDOWN.parse(text)
    kept = []
    for token in tokens:
        if token.type == "fence" and token.info.strip():
            token.content = f"{token.info.strip()}\n{token.content}"
            token.info = ""
        elif token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # Or else the browser would renumber it.
        kept += [token.content, token.info]
    if _substance(text) - _substance("".join(kept)):
        return format_html('<pre tabindex="0">{}</pre>', text)
    html = re.sub(r"<(/?)h[1-6]>", r"<\1h3>", _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
    return mark_safe(CITATION.sub(link, nh3.clean(html, tags=_TAGS | _TABLE_TAGS, attributes={"li": {"value"}})))


def _substance(text: str) -> Counter[str]:
    return Counter(re.sub(r"[\s#*+\-_=>|:`~.)\\]", "", text))


def raw_json(value: Json) -> str:
    return visible(json.dumps(value, ensure_ascii=False, indent=2))
