"""Writing a small PDF in the Helvetica base fonts, and reading its text back. The same pages give the same bytes."""

import re
from collections.abc import Sequence

WIDTH = 420
HEIGHT = 595
"""A5, in points."""
Colour = tuple[float, float, float]
INK: Colour = (0.1, 0.12, 0.15)
_ENCODING = "cp1252"
_SHOWN = re.compile(rb"\(((?:\\.|[^\\()])*)\) Tj")


def _width_of_figure(figure: str, size: int) -> float:
    """In both weights, a comma or a point is 0.278 of the size, and a digit or a pound sign twice that."""
    return sum(0.278 if character in ",." else 0.556 for character in figure) * size


class Page:
    """One page. Positions are in points from its top left corner."""

    def __init__(self) -> None:
        self.commands: list[str] = []

    def text(self, x: float, y: float, words: str, *, size: int = 12, bold: bool = False, colour: Colour = INK) -> None:
        escaped = re.sub(r"([\\()])", r"\\\1", words)
        font = "/Bold" if bold else "/Plain"
        self._fill_with(colour)
        self.commands.append(f"BT {font} {size} Tf {x:.1f} {HEIGHT - y:.1f} Td ({escaped}) Tj ET")

    def figure(self, right: float, y: float, figure: str, *, size: int = 12, bold: bool = False) -> None:
        """Write a number so that it ends at `right`."""
        self.text(right - _width_of_figure(figure, size), y, figure, size=size, bold=bold)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self._fill_with(colour)
        self.commands.append(f"{x} {HEIGHT - y - height} {width} {height} re f")

    def _fill_with(self, colour: Colour) -> None:
        self.commands.append(f"{' '.join(map(str, colour))} rg")


def write(pages: Sequence[Page]) -> bytes:
    """Number the objects: the catalogue, the list of pages, two fonts, and then each page before its content."""
    places = range(5, 5 + 2 * len(pages), 2)
    children = " ".join(f"{place} 0 R" for place in places)
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{children}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold /Encoding /WinAnsiEncoding >>",
    ]
    for place, page in zip(places, pages, strict=True):
        content = "\n".join(page.commands)
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {WIDTH} {HEIGHT}] /Contents {place + 1} 0 R "
            "/Resources << /Font << /Plain 3 0 R /Bold 4 0 R >> >> >>"
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    return _file_of(objects).encode(_ENCODING)


def _file_of(objects: Sequence[str]) -> str:
    """Join the objects and index them. Each character becomes one byte, so lengths are offsets."""
    body = "%PDF-1.4\n"
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return body + index + trailer


def texts_in(document: bytes) -> list[str]:
    """Each piece of text in a PDF that `write` made, in the order that it was written."""
    return [re.sub(r"\\(.)", r"\1", found.decode(_ENCODING, "replace")) for found in _SHOWN.findall(document)]
