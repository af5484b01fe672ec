"""The question types. Each module keeps one type's validation, pooling and scoring together."""

from collections.abc import Mapping
from typing import Any

from oddsmith.core.kinds.binary import BinaryQuestion
from oddsmith.core.kinds.categorical import CategoricalQuestion
from oddsmith.core.kinds.conditional import ConditionalQuestion
from oddsmith.core.kinds.dated import DateQuestion
from oddsmith.core.kinds.horizons import HorizonsQuestion
from oddsmith.core.kinds.numeric import NumericQuestion
from oddsmith.core.kinds.thresholded import ThresholdedQuestion
from oddsmith.core.question import Question

KINDS: dict[str, type[Question]] = {
    "binary": BinaryQuestion,
    "numeric": NumericQuestion,
    "date": DateQuestion,
    "categorical": CategoricalQuestion,
    "thresholded": ThresholdedQuestion,
    "conditional": ConditionalQuestion,
}
#: With the one that only a benchmark puts.
ALL_KINDS = KINDS | {"horizons": HorizonsQuestion}


def load_question(fields: Mapping[str, Any]) -> Question:
    """The inverse of `Question.model_dump`."""
    return ALL_KINDS[fields["type"]].model_validate(fields)
