"""Which values are worth sending apart from the function, because the runner can copy them faster than unpickle them."""

import types
from typing import Any

SCALARS = (types.NoneType, bool, int, float, str, bytes)

_MIN_LENGTH = 100


def is_large_and_flat(value: Any) -> bool:
    """Whether `value` is a long string, or a large built-in collection whose elements cannot change."""
    kind = type(value)
    if kind not in (str, bytes, tuple, list, dict, set, frozenset) or len(value) < _MIN_LENGTH:
        return False
    if kind is dict and not all(map(_is_immutable, value.values())):
        return False
    return kind in SCALARS or all(map(_is_immutable, value))


def _is_immutable(value: Any) -> bool:
    return type(value) in SCALARS or (type(value) is tuple and all(map(_is_immutable, value)))
