"""Fields that several pages' forms have."""

from oddsmith.core.errors import BadInput, located
from oddsmith.core.notation import read_number


def cost_cap(typed: str) -> float | None:
    if not typed.strip():
        return None
    with located("Cost cap"):
        if (cap := read_number(typed)) < 0:
            raise BadInput("it is an amount in US dollars, 0 or more")
    return cap
