"""Text files as people's editors and spreadsheets save them."""

import codecs
from pathlib import Path

from .errors import Invalid

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """The file's text with "\\n" line ends. Raises Invalid, naming the file and the cause."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {(error.strerror or str(error)).lower()}.") from None
    return decode_text(content, path)


def decode_text(content: bytes, path: Path | str) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise Invalid(f"{path} is a workbook or an archive, not text. Save it as CSV UTF-8, or unpack it.")
    try:
        text = content.decode(_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"{path}, line {line}: this is not UTF-8 or UTF-16, and other encodings cannot be told apart. "
            "Save it as UTF-8."
        ) from None
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # UTF-16 without a mark gives itself away: these files start with ASCII, whose other byte is zero.
    start = content[:8]
    if len(start) > 1 and not any(start[1::2]) and all(start[::2]):
        return "utf-16-le"
    if len(start) > 1 and not any(start[::2]) and all(start[1::2]):
        return "utf-16-be"
    return "utf-8"
