"""A program that draws one page of a PDF or a picture. It reads strangers' files, so it runs alone, under limits.

It takes a media type and a page's number, and the file on its standard input. It writes a line of JSON, then the
picture. It imports nothing of ours, and is given no settings.
"""

import io
import json
import resource
import sys
import warnings

from PIL import Image, ImageOps

CPU_SECONDS = 3
MEMORY_BYTES = 768 * 1024 * 1024
MOST_PIXELS = 64_000_000
MOST_PAGES = 2_000
_LONGER_SIDE = 2_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF")


class Refused(Exception):
    """The file is not drawn, for the reason given."""


def _limit_ourselves() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    if sys.platform == "linux":  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def _page_of_pdf(content: bytes, number: int) -> tuple[Image.Image, int]:
    import pypdfium2  # Not at the top, since a picture does not need it.

    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Refused("It is locked with a password.") from None
        raise
    document.init_forms()  # Or what has been typed into its fields would not be drawn.
    if len(document) > MOST_PAGES:
        raise Refused(f"It has {len(document):,} pages, and the limit is {MOST_PAGES:,}.")
    page = document[number - 1]
    return page.render(scale=_LONGER_SIDE / max(page.get_size())).to_pil(), len(document)


def _page_of_picture(content: bytes, number: int) -> tuple[Image.Image, int]:
    Image.MAX_IMAGE_PIXELS = MOST_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    try:
        opened = Image.open(io.BytesIO(content), formats=_FORMATS)
        pages = min(getattr(opened, "n_frames", 1), MOST_PAGES)
        opened.seek(number - 1)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise Refused(f"It has more than {MOST_PIXELS:,} pixels.") from None
    # A palette or one bit would be shrunk without smoothing, which loses the strokes of small print.
    picture = opened.convert({"1": "L", "P": "RGBA"}[opened.mode]) if opened.mode in ("1", "P") else opened
    picture.thumbnail((_LONGER_SIDE, _LONGER_SIDE))
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright), pages


def main() -> None:
    _limit_ourselves()
    media_type, number = sys.argv[1:]
    draw = _page_of_pdf if media_type == "application/pdf" else _page_of_picture
    output = io.BytesIO()
    try:
        picture, pages = draw(sys.stdin.buffer.read(), int(number))
        picture.convert("RGB").save(output, "WEBP", quality=90, method=1)
        report: dict[str, object] = {"pages": pages, "width": picture.width, "height": picture.height}
    except Refused as refusal:
        report = {"fault": str(refusal)}
    except MemoryError:
        report = {"fault": "Drawing it needs too much memory."}
    except Exception:  # Each kind of damage has its own error.
        report = {"fault": "It is damaged or incomplete."}
    sys.stdout.buffer.write(json.dumps(report).encode() + b"\n" + output.getvalue())


if __name__ == "__main__":
    main()
