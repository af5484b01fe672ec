"""What scoring needs from the ledger, as columns: a million records would be too slow.

The ledger only grows, so a process keeps what it has read, and next time reads only what is new.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, get_args
from weakref import WeakKeyDictionary

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from oddsmith.core.records import Identity, Mode
from oddsmith.ledger.database import translated
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import forecasts, head, labels, questions, resolutions

Column = NDArray[Any]
#: Columns of equal length, in the order of recording. What is absent is None, NaN or NaT.
Columns = dict[str, Column]

MODES: tuple[Mode, ...] = get_args(Mode)


class Scorable(NamedTuple):
    """The ledger up to record `seq`. A column named `question`, `forecaster`, `mode` or `contest`
    holds positions in `questions`, `forecasters`, `MODES` or `contests`."""

    seq: int
    forecasters: list[Identity]
    contests: list[str]
    questions: Columns
    forecasts: Columns
    resolutions: Columns
    tags: Columns


_NOTHING = Scorable(-1, [], [], {}, {}, {}, {})
_already_read: WeakKeyDictionary[Ledger, Scorable] = WeakKeyDictionary()


def read(ledger: Ledger) -> Scorable:
    known = _already_read.get(ledger, _NOTHING)
    [(last,)] = ledger.select(sa.select(head.c.seq))
    if last != known.seq:
        known = _already_read[ledger] = _extended(known, ledger, last)
    return known


def _extended(known: Scorable, ledger: Ledger, last: int) -> Scorable:
    def fetch(table: sa.Table, *where: Any, **wanted: tuple[Any, str]) -> Columns:
        new = table.c.seq > known.seq, table.c.seq <= last
        return columns_of(ledger, table, *new, *where, **wanted)

    body = json_of(ledger, questions.c.body)
    asked = fetch(
        questions,
        id=(questions.c.id, "O"),
        type=(questions.c.type, "O"),
        event=(questions.c.event, "O"),
        resolution_date=(questions.c.resolution_date, "M8[D]"),
        source=(body["source"].as_string(), "O"),
        simulated=(body["simulated"].as_boolean(), "?"),
        round=(questions.c.round, "M8[D]"),
        is_row=(body["is_row"].as_boolean(), "?"),
    )
    made = fetch(
        forecasts,
        question=(forecasts.c.question_id, "O"),
        forecaster=(forecasts.c.forecaster_id, "O"),
        contest=(forecasts.c.contest, "O"),
        mode=(sa.case(_numbered(MODES), value=forecasts.c.mode), "i1"),
        snapshot=(forecasts.c.snapshot, "i4"),
        as_of=_instant(forecasts.c.as_of),
        cost=(forecasts.c.cost, "f8"),
        probability=(forecasts.c.probability, "f8"),
        # As JSON, and only where the probability is not the whole answer.
        answer=(sa.case((forecasts.c.probability.is_(None), forecasts.c.answer)), "O"),
    )
    recorded_at = json_of(ledger, resolutions.c.body)["recorded_at"].as_string()
    settled = fetch(
        resolutions,
        question=(resolutions.c.question_id, "O"),
        status=(resolutions.c.status, "O"),
        outcome=(resolutions.c.outcome, "O"),
        resolved_at=_instant(resolutions.c.resolved_at),
        corrected_at=_instant(sa.case((resolutions.c.number > 0, recorded_at))),
    )
    tagged = fetch(
        labels,
        labels.c.kind == "tag",
        question=(labels.c.question_id, "O"),
        tag=(labels.c.value, "O"),
    )

    asked, identities = _joined(known.questions, asked), ledger.forecasters()
    question_numbers = _numbered(asked["id"])
    contest_numbers = _numbered([*known.contests, *made["contest"]])
    for columns in (made, settled, tagged):
        columns["question"] = _positions(columns["question"], question_numbers)
    made["forecaster"] = _positions(made["forecaster"], _numbered(identities))
    made["contest"] = _positions(made["contest"], contest_numbers)
    return Scorable(
        seq=last,
        forecasters=list(identities.values()),
        contests=list(contest_numbers),
        questions=asked,
        forecasts=_joined(known.forecasts, made),
        resolutions=_joined(known.resolutions, settled),
        tags=_joined(known.tags, tagged),
    )


def columns_of(ledger: Ledger, table: sa.Table, *where: Any, **wanted: tuple[Any, str]) -> Columns:
    """`wanted` gives each column's expression and its numpy type."""
    query = sa.select(*(column for column, _ in wanted.values())).order_by(table.c.seq)
    layout = [(name, dtype) for name, (_, dtype) in wanted.items()]
    with translated(), ledger.engine.connect() as connection:
        tuples: Any = connection.execute(query.where(*where)).cursor  # spares an object a row
        rows = np.fromiter(tuples, layout)
    return {name: rows[name] for name in wanted}


def json_of(ledger: Ledger, column: sa.ColumnElement[str]) -> sa.ColumnElement[Any]:
    # SQLite reads JSON from text as it is, and would turn a cast into a number.
    as_json = sa.type_coerce if ledger.engine.dialect.name == "sqlite" else sa.cast
    return as_json(column, sa.JSON)


def numbered(values: Column) -> tuple[list[Any], Column]:
    """The distinct values in order of first appearance, and each value's position among them."""
    numbers = _numbered(values)
    return list(numbers), _positions(values, numbers)


def _numbered(values: Iterable[Any]) -> dict[Any, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _positions(values: Column, numbers: Mapping[Any, int]) -> Column:
    return np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))


def _instant(column: sa.ColumnElement[str]) -> tuple[Any, str]:
    return sa.func.rtrim(column, "Z"), "M8[us]"  # numpy's times have no zone


def _joined(old: Columns, new: Columns) -> Columns:
    return {name: np.concatenate([old.get(name, tail[:0]), tail]) for name, tail in new.items()}
