"""The library's methods take one name wherever they take several."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def several(given: str | Sequence[Item]) -> Sequence[str | Item]:
    return [given] if isinstance(given, str) else given
