"""A review's reference, such as R-7K3M9Q2X: the first 40 bits of its random id.

A running number would tell a probe, made just now, from the older reviews around it.
"""

import re
from uuid import UUID

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, with no letter that reads like a digit.
_LENGTH = 8
_REST = 128 - 5 * _LENGTH
_MISREAD = str.maketrans("ILO", "110")


def reference_of(review_id: UUID) -> str:
    bits = review_id.int >> _REST
    return "R-" + "".join(_ALPHABET[bits >> 5 * place & 31] for place in reversed(range(_LENGTH)))


def ids_with(reference: str) -> tuple[UUID, UUID] | None:
    """The first and the last id that have this reference. None if the text is not one."""
    found = re.fullmatch(rf"(?:R-?)?([{_ALPHABET}]{{{_LENGTH}}})", reference.strip().upper().translate(_MISREAD))
    if found is None:
        return None
    first = sum(_ALPHABET.index(sign) << 5 * place for place, sign in enumerate(reversed(found[1]))) << _REST
    return UUID(int=first), UUID(int=first + (1 << _REST) - 1)
