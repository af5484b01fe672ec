"""Every parser of replies, requests and files, fed damaged copies of valid input.

    python benchmarks/fuzz.py [INPUTS] [SEED] [WORD ...]

INPUTS go to each target whose name has one of the words, or to all. Exits 1 on any fault, and if a
target accepts nothing or refuses nothing, since then its inputs have not tested it. The word
`wire` picks the replies of outside services.
"""

import logging
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fuzz.services import SERVICE_TARGETS
from fuzz.targets import TARGETS
from fuzz.trial import fuzz

COLUMNS = ("accepted", "refused", "faults")
#: These pass over what they cannot read, and so refuse nothing.
LENIENT = ("research tool calls", "robots.txt")


def main(inputs="1000", seed="0", *words):
    logging.getLogger("dotenv").setLevel(logging.ERROR)  # it warns of each damaged line
    total, is_sound = Counter(), True
    print(f"{'':28}{'tried':>9}", *(f"{column:>9}" for column in COLUMNS))
    for name, target in (TARGETS | SERVICE_TARGETS).items():
        if words and not any(word in name for word in words):
            continue
        verdicts, faults = fuzz(target, int(inputs), int(seed))
        show(name, verdicts)
        for fault, content in faults.items():
            print(f"    {fault}\n        {content[:300]!r}")
        total += verdicts
        is_sound &= verdicts.keys() == (
            {"accepted"} if name in LENIENT else {"accepted", "refused"}
        )
    show("all", total)
    return 0 if is_sound else 1


def show(name, verdicts):
    print(f"{name:28}{verdicts.total():9,}", *(f"{verdicts[c]:9,}" for c in COLUMNS), flush=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
