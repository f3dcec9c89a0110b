"""Code, patches and replacements as HTML. Every character is shown: colour is all that is added."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from pygments import token
from pygments.lexers import get_lexer_by_name

from ..domain.differences import line_fates
from .markup import visible

Piece = tuple[token._TokenType, str]

# Some lexers take quadratic time, and the text is an agent's.
LONGEST_HIGHLIGHTED = 10_000
_LANGUAGES = {
    "sql": "sql",
    "bash": "bash sh shell zsh",
    "python": "py python python3",
    "javascript": "js jsx mjs javascript",
    "typescript": "ts tsx typescript",
    "json": "json",
    "yaml": "yaml yml",
    "toml": "toml",
    "go": "go",
    "rust": "rs rust",
    "java": "java",
    "terraform": "tf terraform",
}
_LEXERS = {alias: language for language, aliases in _LANGUAGES.items() for alias in aliases.split()}
_CLASSES = (
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.Name.Tag, "keyword"),
    (token.Name.Builtin, "keyword"),
    (token.String, "literal"),
    (token.Number, "literal"),
    (token.Name.Variable, "literal"),
    (token.Comment, "comment"),
)
_BEFORE_A_COMMAND = ("|", "||", "&&", "&", ";", "$(", "sudo", "then", "do", "else")
_RETURN = "⟨U+000D⟩"
_SIGNS = {"removed": "−", "added": "+", "kept": " "}


def language_of(name: str) -> str:
    """The language that a name or a file's path stands for, or ""."""
    return _LEXERS.get(PurePosixPath(name).suffix.removeprefix(".").lower() or name.lower(), "")


def highlighted(text: str, language: str) -> SafeString:
    text = _readable(text)
    pieces = [(token.Text, text)]
    if language and len(text) <= LONGEST_HIGHLIGHTED:
        found = [(kind, piece) for _, kind, piece in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n")]
        if "".join(piece for _, piece in found) == text + "\n":
            pieces = list(_with_commands(found)) if language == "bash" else found
    html = "".join(_coloured(kind, piece) for kind, piece in pieces)
    return format_html('<pre class="code"><code>{}</code></pre>', mark_safe(html))


def _with_commands(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Mark the programs that a shell would run, which the lexer takes for plain words."""
    is_next = True
    for kind, piece in pieces:
        yield (token.Keyword if is_next and kind is token.Text else kind), piece
        if piece.strip():
            is_next = piece in _BEFORE_A_COMMAND
        elif "\n" in piece:
            is_next = True


def _coloured(kind: token._TokenType, piece: str) -> str:
    name = next((name for family, name in _CLASSES if token.is_token_subtype(kind, family)), "")
    return format_html('<span class="{}">{}</span>', name, piece) if name else escape(piece)


def patch(text: str) -> SafeString:
    """A unified diff, with its lines as they are."""
    return _lines((_fate_in_patch(line), line) for line in _readable(text).removesuffix("\n").split("\n"))


def _fate_in_patch(line: str) -> str:
    if line.startswith(("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null", "@@", "diff --git ", "*** ")):
        return "place"
    return {"-": "removed", "+": "added"}.get(line[:1], "kept")


def replacement(old: str, new: str, *, most_compared: int) -> SafeString:
    """An old text and its replacement, as one diff."""
    if "\r\n" in old + new and re.search("(?<!\r)\n", old + new):  # The line endings may be what changes.
        old = old.replace("\r", _RETURN)
        new = new.replace("\r", _RETURN)
    before = _readable(old).split("\n") if old else []
    after = _readable(new).split("\n") if new else []
    if before[-1:] == after[-1:] == [""]:
        before.pop()
        after.pop()
    fates = line_fates(before, after, most_compared)
    return _lines((fate, f"{_SIGNS[fate]} {line}") for fate, lines in fates for line in lines)


def _lines(lines: Iterable[tuple[str, str]]) -> SafeString:
    return format_html('<pre class="code diff">{}</pre>', format_html_join("", '<span class="{}">{}\n</span>', lines))


def _readable(text: str) -> str:
    """A carriage return by itself ends a line for some programs and not for others, so it is spelt out."""
    return visible(text).replace("\r\n", "\n").replace("\r", _RETURN)
