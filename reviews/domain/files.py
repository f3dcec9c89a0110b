"""Finding the files in an agent's JSON, and putting a short marker in the place of each one's base64.

Only base64 is ever replaced: no space, quote or other punctuation, so no words can hide behind a marker.
"""

import hashlib
import re
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

from .content import Classified
from .proposals import Frozen, Proposal
from .values import Json, JsonObject
from .words import shorten

MAX_FILE_BYTES = 25 * 1024 * 1024
MAX_BODY_FILE_BYTES = 120_000_000
"""Room for files in one request. The stock middleware's request holds an argument's file three times, in base64."""
PDF = "application/pdf"
UNKNOWN = "application/octet-stream"
MARKER = re.compile(r"<attachment:([0-9a-f]{64})>")
EXTENSIONS = {
    PDF: ".pdf",
    "image/png": ".png",
    "image/jpeg": ".jpg",
    "image/gif": ".gif",
    "image/webp": ".webp",
    "image/tiff": ".tif",
}
"""The kinds of file that can be shown."""

Origin = Literal["human", "tool", "agent", "comment"]

_SIGNATURES = {
    PDF: rb"%PDF-",
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"(?s)RIFF....WEBP",
    "image/tiff": rb"II\*\x00|MM\x00\*",
}
_DIGIT = "[A-Za-z0-9+/]"
# Those signatures in base64, and that of a zip, which is what Word and Excel save.
_STARTS = "JVBERi0|iVBORw0KGgo|/9j/[2-7]|R0lGOD|UklGR|SUkqA|TU0AK|UEsDB"
_WITHIN_TEXT = re.compile(
    rf"(?:data:(?P<type>[\w.+/-]{{0,100}})(?:;[\w=.-]{{1,60}}){{0,3}};base64,|\Abase64:|(?<!{_DIGIT})(?={_STARTS}))"
    rf"(?P<encoded>{_DIGIT}{{24,}}+={{0,2}})"
)
_ALL_BASE64 = re.compile(rf"(?:{_DIGIT}{{76}}\r?\n|{_DIGIT}{{64}}\r?\n)*+{_DIGIT}*+={{0,2}}\r?\n?")
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,40}/[\w.+-]{1,100}", re.ASCII)
_TYPE_KEYS = ("mime_type", "media_type", "mimeType", "mediaType", "content_type", "contentType")
_NAME_KEYS = ("filename", "file_name", "fileName")
_CONTENT_KEYS = ("data", "blob", "bytes", "content")
_SHORTEST = 24
_SHORTEST_UNKNOWN = 1_000
_LONG = 10_000
_MOST_KEPT = 100
_MOST_BYTES_KEPT = 8 * MAX_FILE_BYTES


class Attachment(Frozen):
    """A file in a review's evidence. The receipt holds this, and so commits to the file's bytes."""

    classified: ClassVar[Classified] = Classified(
        content=("name",), not_content=("digest", "media_type", "size", "origin", "fault")
    )

    name: str
    digest: str
    """The SHA-256 of its bytes."""
    media_type: str
    size: int
    origin: Origin
    fault: str = ""
    """Why its bytes were not kept."""


@dataclass
class FoundFile:
    encoded: str
    digest: str
    size: int
    media_type: str
    name: str
    origin: Origin

    @property
    def content(self) -> bytes:
        return _decoded(self.encoded)


def media_type_of(content: bytes) -> str:
    """What a file's first bytes say that it is, if that is a kind that can be shown. Otherwise ""."""
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, content[:16])), "")


def too_large(size: int) -> str:
    """Why a file of this size is not kept, or ""."""
    if size <= MAX_FILE_BYTES:
        return ""
    return f"It has {size:,} bytes, and the limit is {MAX_FILE_BYTES // 1024**2} MB."


def marker_of(digest: str) -> str:
    return f"<attachment:{digest}>"


def is_a_file(value: Json) -> bool:
    """Whether a value is one file's marker, with at most the prefix that its base64 had."""
    return isinstance(value, str) and bool(re.fullmatch(rf"(\S*base64[,:])?{MARKER.pattern}", value))


class FileFinder:
    """Collects the files of the values that it is given."""

    def __init__(self) -> None:
        self.found: dict[str, FoundFile] = {}
        self._origin: Origin = "agent"
        self._long_texts: dict[str, str] = {}

    def taken_from(self, value: Json, origin: Origin = "agent") -> Json:
        """The value with a marker in the place of each file. The very same object if it holds none."""
        self._origin = origin
        self._long_texts = {}  # A marker can be put back only from the value that showed it to be a file.
        return self._taken(value, name="", media_type="")

    def taken_from_proposal(self, proposal: Proposal) -> Proposal:
        whole = proposal.as_json()
        taken = self.taken_from(whole)
        return proposal if taken is whole else Proposal.model_validate(taken | {"title": proposal.title})

    def attachments(self) -> tuple[Attachment, ...]:
        """What has been found. Where there is too much to keep, what was found last is kept."""
        faults = {}
        count = 0
        total = 0
        for file in reversed(self.found.values()):
            faults[file.digest] = too_large(file.size)
            if not faults[file.digest]:
                count += 1
                total += file.size
                if count > _MOST_KEPT or total > _MOST_BYTES_KEPT:
                    faults[file.digest] = f"A review keeps {_MOST_KEPT} files, of 200 MB in all."
        listed = list(self.found.values())[-2 * _MOST_KEPT :]
        numbers: dict[str, int] = {}
        return tuple(
            Attachment(
                name=file.name or _made_up_name(file.media_type, numbers),
                digest=file.digest,
                media_type=file.media_type,
                size=file.size,
                origin=file.origin,
                fault=faults[file.digest],
            )
            for file in listed
        )

    def _taken(self, value: Json, *, name: str, media_type: str, is_declared: bool = False) -> Json:
        if isinstance(value, str):
            return self._from_text(value, name, media_type, is_declared) if len(value) >= _SHORTEST else value
        if isinstance(value, list):
            items = [self._taken(item, name="", media_type="") for item in value]
            return items if any(new is not old for new, old in zip(items, value, strict=True)) else value
        if not isinstance(value, dict):
            return value
        name = _name_in(value) or name
        media_type = _text_under(value, _TYPE_KEYS)
        parts = {
            key: self._taken(item, name=name, media_type=media_type, is_declared=_holds_a_file(key, value))
            for key, item in value.items()
        }
        return parts if any(parts[key] is not item for key, item in value.items()) else value

    def _from_text(self, text: str, name: str, media_type: str, is_declared: bool) -> str:
        if (is_declared or re.match(_STARTS, text)) and _ALL_BASE64.fullmatch(text):
            return self._marker(text, name, media_type)
        changed = text
        for encoded, marker in self._long_texts.items():  # The middleware repeats the arguments in its description.
            changed = changed.replace(encoded, marker)

        def replace(found: re.Match[str]) -> str:
            prefix = found.string[found.start() : found.start("encoded")]
            return prefix + self._marker(found["encoded"], name, found["type"] or media_type)

        changed = _WITHIN_TEXT.sub(replace, changed)
        return text if changed == text else changed

    def _marker(self, encoded: str, name: str, media_type: str) -> str:
        """Note the file, and return its marker. Text that is no base64 after all comes back as it is."""
        size = (len(encoded) - sum(map(encoded.count, "=\r\n"))) * 3 // 4
        try:
            # One that is too large is never decoded. Its digest is that of its text, and serves only as its name.
            content = encoded.encode() if too_large(size) else _decoded(encoded)
            seen_type = media_type_of(_decoded(encoded[:_SHORTEST]))
        except ValueError:
            return encoded
        if not (seen_type or media_type) and len(encoded) < _SHORTEST_UNKNOWN:  # Likelier a key or a signature.
            return encoded
        digest = hashlib.sha256(content).hexdigest()
        media_type = seen_type or (media_type if _MEDIA_TYPE.fullmatch(media_type) else UNKNOWN)
        file = self.found.pop(digest, None) or FoundFile(encoded, digest, size, media_type, "", self._origin)
        file.name = file.name or shorten(name, 120)
        if file.origin == "agent":
            file.origin = self._origin
        self.found[digest] = file
        if len(encoded) > _LONG and len(self._long_texts) < _MOST_KEPT:
            self._long_texts[encoded] = marker_of(digest)
            self._long_texts[encoded.replace("\n", "\\n")] = marker_of(digest)
        return marker_of(digest)


def without_files(value: Json) -> Json:
    return FileFinder().taken_from(value)


def with_files_from(original: Json, value: Json) -> Json:
    """Put the files of the agent's own value back into a person's edit of it."""
    finder = FileFinder()
    finder.taken_from(original)

    def encoded(marker: re.Match[str]) -> str:
        file = finder.found.get(marker[1])
        return file.encoded if file else marker[0]

    return _with_texts(value, lambda text: MARKER.sub(encoded, text)) if finder.found else value


def _with_texts(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, dict):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _decoded(encoded: str) -> bytes:
    return b64decode(encoded + "==")  # It may lack its padding, and more than is needed does no harm.


def _holds_a_file(key: str, block: JsonObject) -> bool:
    """Whether this key of the object says that its text is a file in base64."""
    if "base64" in key.lower() or key == "file_data" or "b64" in key.lower():
        return True
    if key not in _CONTENT_KEYS or "text" in (block.get("type"), block.get("source_type")):
        return False
    is_said = "base64" in (block.get("type"), block.get("source_type"), block.get("encoding"))
    return is_said or (key != "content" and bool(_text_under(block, (*_TYPE_KEYS, "format"))))


def _name_in(block: JsonObject) -> str:
    extras = [block[key] for key in ("extras", "metadata") if isinstance(block.get(key), dict)]
    names = [_text_under(each, _NAME_KEYS) for each in (block, *extras)]
    if "source" in block:  # Anthropic's documents have a title, and Bedrock's a name.
        names.append(_text_under(block, ("title", "name")))
    return next(filter(None, names), "")


def _text_under(block: JsonObject, keys: tuple[str, ...]) -> str:
    return next((block[key] for key in keys if isinstance(block.get(key), str)), "")


def _made_up_name(media_type: str, numbers: dict[str, int]) -> str:
    noun = "Document" if media_type == PDF else "File"
    if media_type.startswith("image/"):
        noun = "Image"
    numbers[noun] = numbers.get(noun, 0) + 1
    return f"{noun} {numbers[noun]}"
