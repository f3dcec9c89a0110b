"""The agents' log. Nothing reaches it unmasked, because an error may repeat what a customer wrote."""

import logging
from collections.abc import Iterable

from reviews import gate

_logger = logging.getLogger(__name__)
_LONGEST = 500


def warn(text: str, *, names: Iterable[str] = ()) -> None:
    """Log a masked warning. A name has no shape to be found by, so pass those that are known."""
    _logger.warning("%s", gate.mask_text(" ".join(text.split()), names)[:_LONGEST])
