"""JSON values as labelled fields and tables, with code, money and files each in its own form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from ..core.viewer import number_style
from ..domain.differences import MOST_COMPARED
from ..domain.displays import Kind
from ..domain.files import MARKER, is_a_file
from ..domain.values import Json, JsonObject
from ..domain.words import words_of
from ..evidence.arguments import CODE_KINDS, PATH_NAMES, Argument, argument_named
from . import code
from .markup import markdown, visible

Path = tuple[str, ...]

_ROWS_SHOWN = 200
_COLUMNS = 6
_NESTED_LINES_COMPARED = 40
"""A result may hold thousands of replacements, and comparing long ones is slow."""
_NOTHING = mark_safe("")


@dataclass(frozen=True)
class Row:
    """One labelled value. An old text and its replacement make one row."""

    name: str
    label: str
    kind: Kind
    html: SafeString
    is_wide: bool
    """Whether it needs the whole width, with its label above it."""


@dataclass(frozen=True)
class Values:
    """Renders values. Each mapping is by a value's dotted path, apart from `files`."""

    files: Mapping[str, SafeString] = field(default_factory=dict)
    """The link for each file, by its digest."""
    notes: Mapping[str, SafeString] = field(default_factory=dict)
    """What to put after a value."""
    anchors: Mapping[str, str] = field(default_factory=dict)
    """The id of a value that something links to."""

    def html(self, value: Json, path: Path = ()) -> SafeString:
        if value is None or value in ("", [], {}):
            return format_html('<span class="muted">{}</span>', "None" if value is None else "Empty")
        if isinstance(value, dict):
            rows = self.rows([argument_named(name, value) for name in value], path, _NESTED_LINES_COMPARED)
            pairs = ((_label(row.label), " class=wide" if row.is_wide else "", row.html) for row in rows)
            return format_html('<dl class="fields">{}</dl>', format_html_join("", "<dt>{}</dt><dd{}>{}</dd>", pairs))
        if isinstance(value, list):
            return self._items(value, path)
        return self._scalar(Argument("", "", Kind.TEXT, value), path)

    def text(self, text: str) -> SafeString:
        """Plain text, with a link in the place of each file's marker."""
        pieces = MARKER.split(text.replace(">\n<attachment:", "> <attachment:"))
        pieces[::2] = [escape(visible(piece)) for piece in pieces[::2]]
        pieces[1::2] = [self.files.get(digest) or _unlinked(digest) for digest in pieces[1::2]]
        return mark_safe("".join(pieces))

    def rows(self, arguments: Sequence[Argument], path: Path = (), most_compared: int = MOST_COMPARED) -> list[Row]:
        olds = [each for each in arguments if each.kind is Kind.OLD_TEXT]
        news = [each for each in arguments if each.kind is Kind.NEW_TEXT]
        pairs = {old.name: new for old, new in zip(olds, news, strict=False)}
        replacements = {new.name for new in pairs.values()}
        rows = []
        for each in (each for each in arguments if each.name not in replacements):
            if new := pairs.get(each.name):
                diff = code.replacement(each.value, new.value, most_compared=most_compared)
                rows.append(Row(each.name, f"{each.label} → {new.label}", each.kind, diff, is_wide=True))
            else:
                html = self._argument(each, arguments, (*path, each.name))
                rows.append(Row(each.name, each.label, each.kind, html, _is_wide(each)))
        return rows

    def _argument(self, argument: Argument, others: Sequence[Argument], path: Path) -> SafeString:
        value = argument.value
        if value in (None, "") or isinstance(value, dict | list):
            return self.html(value, path)
        links_a_file = is_a_file(value) if argument.kind in CODE_KINDS else MARKER.search(str(value))
        if argument.kind is Kind.TEXT or links_a_file:
            return self._scalar(replace(argument, kind=Kind.TEXT), path)
        if argument.kind is Kind.PATCH:
            return code.patch(value)
        if argument.kind in CODE_KINDS:
            return code.highlighted(value, _language(argument, others))
        if argument.kind is Kind.MARKDOWN:
            return format_html('<div class="prose" dir="auto">{}</div>', markdown(value))
        if argument.kind is Kind.EMAIL_BODY:
            return format_html('<blockquote class="text" dir="auto">{}</blockquote>', self.text(value))
        return self._scalar(argument, path)

    def _scalar(self, argument: Argument, path: Path) -> SafeString:
        if isinstance(argument.value, bool):
            return escape("Yes" if argument.value else "No")
        at = ".".join(path)
        anchor = format_html(' id="{}" tabindex="-1"', self.anchors[at]) if at in self.anchors else _NOTHING
        text = self.text(argument.written(number_style()))
        return format_html('<bdi class="text"{}>{}</bdi>{}', anchor, text, self.notes.get(at, _NOTHING))

    def _items(self, items: list[Json], path: Path) -> SafeString:
        draw = self._table if _is_table(items) else self._list
        numbered = [((*path, str(index)), item) for index, item in enumerate(items)]
        first = draw(numbered[:_ROWS_SHOWN])
        rest = numbered[_ROWS_SHOWN:]
        if not rest:
            return first
        is_marked = any(f"{at}.".startswith(".".join(place) + ".") for at in self.notes for place, _ in rest)
        more = "{}<details{}><summary>{} more</summary>{}</details>"
        return format_html(more, first, " open" if is_marked else "", f"{len(rest):,}", draw(rest))

    def _list(self, items: Sequence[tuple[Path, Json]]) -> SafeString:
        rows = format_html_join("", "<li>{}</li>", ((self.html(item, path),) for path, item in items))
        return format_html('<ul class="values">{}</ul>', rows)

    def _table(self, rows: Sequence[tuple[Path, JsonObject]]) -> SafeString:
        columns = {name: argument_named(name, row) for _, row in reversed(rows) for name in row}
        names = list(dict.fromkeys(name for _, row in rows for name in row))
        classes = {name: "num" if _is_number(columns[name]) else "" for name in names}
        heads = ((classes[name], _label(columns[name].label)) for name in names)
        body = []
        for path, row in rows:
            cells = ((classes[name], _label(columns[name].label), self._cell(name, row, path)) for name in names)
            body.append((format_html_join("", '<td class="{}" data-label="{}">{}</td>', cells),))
        return format_html(
            '<div class="lines"><table class="data {}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>',
            "broad" if len(names) > 3 else "",
            format_html_join("", '<th scope="col" class="{}">{}</th>', heads),
            format_html_join("", "<tr>{}</tr>", body),
        )

    def _cell(self, name: str, row: JsonObject, path: Path) -> SafeString:
        return self._argument(argument_named(name, row), (), (*path, name)) if name in row else _NOTHING


def labelled(value: Json) -> SafeString:
    """Render a value: objects as labelled fields, lists of like objects as tables, and anything else as text."""
    return Values().html(value)


def with_files(text: str) -> SafeString:
    return Values().text(text)


def _unlinked(digest: str) -> SafeString:
    return format_html('<span class="tag plain">File {}</span>', digest[:8])


def _label(text: str) -> str:
    return visible(text) or "(no name)"


def _is_number(argument: Argument) -> bool:
    is_plain = isinstance(argument.value, int | float) and not isinstance(argument.value, bool)
    return is_plain or argument.kind is Kind.MONEY


def _is_wide(argument: Argument) -> bool:
    value = argument.value
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return bool(value) and argument.kind in (*CODE_KINDS, Kind.MARKDOWN, Kind.EMAIL_BODY)


def _language(argument: Argument, others: Sequence[Argument]) -> str:
    if argument.kind in (Kind.SQL, Kind.SHELL):
        return code.language_of(argument.kind)
    hints = [each.value for each in others if "_".join(words_of(each.name)) in ("language", *PATH_NAMES)]
    if not hints:
        return "python"
    return next(filter(None, (code.language_of(hint) for hint in hints if isinstance(hint, str))), "")


def _is_table(rows: list[Json]) -> bool:
    """Whether these are records of a few plain fields, which are much the same in each."""
    if not all(isinstance(row, dict) and row for row in rows):
        return False
    names = {name for row in rows for name in row}
    is_flat = not any(isinstance(cell, dict | list) for row in rows for cell in row.values())
    if len(names) > _COLUMNS or not is_flat or any(2 * len(row) <= len(names) for row in rows):
        return False
    return not any(argument_named(name, rows[0]).kind in CODE_KINDS for name in rows[0])
