"""Text files as people's editors and spreadsheets save them."""

import io
import json
from pathlib import Path

from ..domain.errors import Invalid


def read_text(path: Path) -> str:
    """Read a file as text, with "\\n" line ends. Raises Invalid, naming the file and the cause."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {(error.strerror or str(error)).lower()}.") from None
    return decode_text(content, path)


def decode_text(content: bytes, path: Path | str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, to text with "\\n" line ends."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"{path}, line {line}: this is not UTF-8 or UTF-16 text. Save it as UTF-8 "
            "(in a spreadsheet, choose “CSV UTF-8”), or unpack it if it is an archive."
        ) from None
    # Saving a file again can double its byte-order mark, and Windows' `copy` ends what it joins with a Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return io.StringIO(text, newline=None).read()
