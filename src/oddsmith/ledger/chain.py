"""Appending to the hash chain, reading it in order, and checking it."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import sqlalchemy as sa

from oddsmith.core.base import Frozen
from oddsmith.core.errors import Refused
from oddsmith.ledger.rows import COLUMNS, GENESIS, Row
from oddsmith.ledger.schema import CHAINED, head

BATCH = 2_000
# What must match for a row to be one that the ledger already has, and not a rival to it.
_SUBSTANCE = {"forecasts": ("answer",), "resolutions": ("status", "outcome")}
_SUBSTANCE |= dict.fromkeys(("reviews", "papers", "decisions", "trades"), ("body",))


class Link(NamedTuple):
    seq: int
    hash: str
    row: Row


class Verification(Frozen):
    ok: bool
    records: int
    counts: dict[str, int]
    #: The hash of the last record, and so of all of them.
    digest: str
    problems: list[str]
    #: How many records the digest that was asked about covers.
    published_records: int | None = None


def extend(connection: sa.Connection, rows: Iterable[Row]) -> Counter[str]:
    """Append the rows that are new, in order. Returns how many each table gained."""
    seq, previous = connection.execute(LOCK_HEAD).one()
    added: Counter[str] = Counter()
    for name, same_table in groupby(rows, lambda row: row.table):
        while batch := list(islice(same_table, BATCH)):
            values = []
            for row in _unseen(connection, name, batch):
                seq, previous = seq + 1, row.hash_after(previous)
                values.append(dict.fromkeys(COLUMNS[name], None) | row.cells)
                values[-1] |= {"seq": seq, "hash": previous}
            if values:
                connection.execute(_INSERTS[name], values)
                added[name] += len(values)
    connection.execute(_MOVE_HEAD, {"seq": seq, "hash": previous})
    return added


# Built once: a run appends a row or two at a time, many times a second.
LOCK_HEAD = head.update().values(seq=head.c.seq).returning(head.c.seq, head.c.hash)
_MOVE_HEAD = head.update()
_INSERTS = {name: table.insert() for name, table in CHAINED.items()}
_LOOKUPS = {
    name: sa.select(table.c.id, *(table.c[column] for column in _SUBSTANCE.get(name, ()))).where(
        table.c.id.in_(sa.bindparam("ids", expanding=True))
    )
    for name, table in CHAINED.items()
}


def _unseen(connection: sa.Connection, name: str, batch: list[Row]) -> Iterator[Row]:
    found = connection.execute(_LOOKUPS[name], {"ids": [row.cells["id"] for row in batch]})
    seen = {row_id: substance for row_id, *substance in found}
    for row in batch:
        substance = [row.cells.get(column) for column in _SUBSTANCE.get(name, ())]
        if row.cells["id"] not in seen:
            seen[row.cells["id"]] = substance
            yield row
        elif seen[row.cells["id"]] != substance:
            if "question_id" not in row.cells:
                raise Refused(f"the ledger refused: another command recorded those {name} first")
            rival = "answer from this forecaster" if name == "forecasts" else "resolution"
            raise Refused(
                f"the ledger refused: question {row.cells['question_id']} already has another "
                f"{rival}, and nothing on record can change"
            )


def links(connection: sa.Connection, last: int) -> Iterator[Link]:
    def of(table: sa.Table) -> Iterator[Link]:
        query = table.select().where(table.c.seq <= last).order_by(table.c.seq)
        for cells in connection.execute(query.execution_options(yield_per=BATCH)).mappings():
            yield Link(cells["seq"], cells["hash"], Row.stored(table.name, cells))

    return heapq.merge(*map(of, CHAINED.values()), key=lambda link: link.seq)


def verify(connection: sa.Connection, published: str | None) -> Verification:
    # Newest rows first, then the head: a write between the two cannot look like a forgery.
    newest = max(connection.scalar(sa.select(sa.func.max(t.c.seq))) or 0 for t in CHAINED.values())
    last, digest = connection.execute(head.select()).first() or (0, GENESIS)
    problems = ["records were added behind Oddsmith's back"] if newest > last else []
    counts = dict.fromkeys(CHAINED, 0)
    seq, previous = 0, GENESIS
    covered = 0 if published == GENESIS else None
    for link in links(connection, last):
        if link.seq > seq + 1:
            problems.append(_removed(seq + 1, link.seq - 1))
        elif link.seq <= seq or not _intact(link, previous):
            where = f"{link.row.table} {link.row.cells.get('id')}"
            problems.append(f"record {link.seq} ({where}) was edited")
        seq, previous = link.seq, link.hash
        counts[link.row.table] += 1
        covered = seq if link.hash == published else covered
    if seq < last:
        problems.append(_removed(seq + 1, last))
    elif previous != digest:
        problems.append("the digest on record is not that of the last record")
    if published and covered is None:
        problems.append("that digest is not in this ledger: its history was rewritten or cut short")
    return Verification(
        ok=not problems,
        records=sum(counts.values()),
        counts=counts,
        digest=digest,
        problems=problems,
        published_records=covered,
    )


def _intact(link: Link, previous: str) -> bool:
    try:
        return link.row.hash_after(previous) == link.hash
    except (TypeError, ValueError):  # a cell now holds something that JSON cannot
        return False


def _removed(first: int, last: int) -> str:
    return (
        f"record {first} was removed"
        if first == last
        else f"records {first} to {last} were removed"
    )
