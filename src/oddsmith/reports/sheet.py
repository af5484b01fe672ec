"""The score sheet: one entry for each question, forecaster and contest, held as columns."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple, Self, TypeVar, cast, get_args
from weakref import WeakKeyDictionary, ref

import numpy as np

from oddsmith.core.brief import Tally
from oddsmith.core.errors import BadInput, NotFound, quoted, suggest
from oddsmith.core.kinds import KINDS
from oddsmith.core.question import Answer, Question
from oddsmith.core.records import Identity, Track
from oddsmith.core.times import now
from oddsmith.ledger import Ledger, scorable
from oddsmith.ledger.scorable import MODES, Column, Columns
from oddsmith.reports.marks import Marks
from oddsmith.scoring import brier_scores, log_scores

DAY = np.timedelta64(1, "D")
#: After more new records than this, it is quicker to draw up every entry again.
_MOST_SPLICED = 5_000


class Scale(NamedTuple):
    """What scores must share to be ranked together."""

    type: str
    unit: str | None = None

    @property
    def metric(self) -> str:
        return KINDS[self.type].metric

    def __str__(self) -> str:
        return f"{self.type} in {self.unit}" if self.unit else self.type


T = TypeVar("T")
BINARY = Scale("binary")
_BINARY_SCORES = {"brier": brier_scores, "log": log_scores}


@dataclass(frozen=True)
class Sheet:
    """Some of a ledger's entries. `sheet[name]` is a column of theirs, or of their questions."""

    forecasters: list[Identity]
    scales: list[Scale]
    #: The questions that are not binary, and so score their own answers, by position.
    contracts: dict[int, Question]
    questions: Columns
    tags: Columns
    entries: Columns
    chosen: Column
    marks: Marks
    #: Those of `coin`, whose answers are not on record.
    coin_marks: Marks
    #: What it was drawn up from, for the columns that are read only when a dimension needs them.
    records: scorable.Scorable
    ledger: ref[Ledger]
    _columns: Columns = field(default_factory=dict, init=False, repr=False, compare=False)
    _worked_out: dict[object, Any] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @staticmethod
    def read(ledger: Ledger) -> "Sheet":
        memory = _memories.setdefault(ledger, _Memory())
        with memory.lock:
            records = scorable.read(ledger)
            if memory.sheet is None or memory.seq != records.seq:
                memory.sheet, memory.seq = _drawn_up(ledger, records, memory), records.seq
            return memory.sheet

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, name: str) -> Column:
        """Gathered once and then shared, so it cannot be written to."""
        if (column := self._columns.get(name)) is None:
            if name in self.entries:
                column = self.entries[name].take(self.chosen)
            elif name in _BINARY_SCORES:
                column = _BINARY_SCORES[name](self["yes"], self["probability"])
            else:
                column = self.questions[name].take(self["question"])
            column.flags.writeable = False
            self._columns[name] = column
        return column

    def once(self, key: object, work_out: Callable[[], T]) -> T:
        """For what follows from these entries alone. A new record makes a new sheet."""
        if key not in self._worked_out:
            self._worked_out[key] = work_out()
        return cast("T", self._worked_out[key])

    def of_forecaster(self, attribute: str) -> Column:
        values = np.array([getattr(who, attribute) for who in self.forecasters], object)
        column: Column = values[self["forecaster"]]
        return column

    def where(self, selection: Column) -> Self:
        if selection.dtype == bool and selection.all():
            return self
        # Indexing by a mask is several times slower where it is true at random.
        positions = np.flatnonzero(selection) if selection.dtype == bool else selection
        return replace(self, chosen=self.chosen[positions])

    def split(self, keys: Column) -> Iterator[tuple[Any, Self]]:
        """The entries that have each key, by rising key. Keys are numbers or times."""
        if len(keys) and (keys == keys[0]).all():
            yield keys[0], self
            return
        is_small = keys.dtype.kind == "i" and np.abs(keys).max(initial=0) < 2**15
        order = np.argsort(keys.astype(np.int16) if is_small else keys, kind="stable")  # by radix
        ordered = keys[order]
        whole = ordered.view(np.int64) if keys.dtype.kind == "M" else ordered  # NaT is not itself
        starts = np.flatnonzero(np.append(len(keys) > 0, whole[1:] != whole[:-1]))
        for start, end in pairwise(np.append(starts, len(keys))):
            yield ordered[start], self.where(order[start:end])

    def by_scale(self) -> dict[Scale, Self]:
        return {self.scales[number]: part for number, part in self.split(self["scale"])}

    def on_questions(self, positions: Column) -> Self:
        is_wanted = np.zeros(len(self.questions["id"]), bool)
        is_wanted[positions] = True
        return self.where(is_wanted[self["question"]])

    def tagged(self, tag: str) -> Self:
        return self.on_questions(self.tags["question"][self.tags["tag"] == tag])

    def narrowed(
        self,
        *,
        mode: str | None = None,
        track: str | None = None,
        tag: str | None = None,
        days: int | None = None,
    ) -> Self:
        sheet = self
        if mode is not None:
            sheet = sheet.where(sheet["mode"] == one_of(MODES, mode, "mode"))
        if track is not None:
            one_of(get_args(Track), track, "track")
            sheet = sheet.where(sheet.of_forecaster("track") == track)
        if tag is not None:
            if tag not in (tags := dict.fromkeys(self.tags["tag"])):
                raise NotFound(f"no question has the tag {quoted(tag)}. {suggest(tag, tags)}")
            sheet = sheet.tagged(tag)
        if days is not None:
            if not 1 <= days <= date.max.toordinal():
                raise BadInput(f"days must be from 1 to {date.max.toordinal():,}, such as 90")
            present: Any = np.datetime64(now().replace(tzinfo=None))
            age = (present - sheet["resolved_at"]) / DAY
            sheet = sheet.where((age <= days) & (age > -1))  # a bare date is the end of its day
        return sheet

    def scored(self) -> Self:
        return self.where(self["answered"] & self["resolved"])

    def scores(self, scale: Scale) -> Columns:
        """Every score of these scored entries, all of one scale. NaN where an entry has none."""
        if scale == BINARY:
            return {name: self[name] for name in _BINARY_SCORES}
        scores = self.marks.of(self["number"], self["resolution"], self._papers)
        return {scale.metric: np.full(len(self), np.nan)} | scores

    def metric(self, scale: Scale) -> Column:
        """Only the score that ranks."""
        return self["brier"] if scale == BINARY else self.scores(scale)[scale.metric]

    def _papers(self, selection: Column) -> list[tuple[Question, Answer, str]]:
        sheet = self.where(selection)
        contracts = [self.contracts[position] for position in sheet["question"]]
        if "answer" in self.entries:
            answers = [json.loads(answer) for answer in sheet["answer"]]
        else:  # the coin's; no type that is scored by Brier looks at the date
            answers = [question.improvise(lambda: 0.5, date.min) for question in contracts]
        return list(zip(contracts, answers, sheet["outcome"], strict=True))


@dataclass
class _Memory:
    """What a process keeps of a ledger, since questions and answers never change."""

    lock: Lock = field(default_factory=Lock)
    seq: int = -1
    sheet: Sheet | None = None
    contracts: dict[int, Question] = field(default_factory=dict)
    #: Each scale's number in order of appearance, and that number for each question.
    scales: dict[Scale, int] = field(default_factory=lambda: {BINARY: 0})
    scale_of: Column = field(default_factory=lambda: np.arange(0))
    marks: Marks = field(default_factory=Marks)
    coin_marks: Marks = field(default_factory=Marks)


_memories: WeakKeyDictionary[Ledger, _Memory] = WeakKeyDictionary()


def _drawn_up(ledger: Ledger, records: scorable.Scorable, memory: _Memory) -> Sheet:
    questions, known = _questions(records), len(memory.scale_of)
    new = known + np.flatnonzero(~(questions["binary"] | questions["whole"])[known:])
    by_id = {question.id: question for question in ledger.questions(questions["id"][new])}
    memory.scale_of = np.pad(memory.scale_of, (0, len(questions["id"]) - known))
    for position in new.tolist():
        question = memory.contracts[position] = by_id[questions["id"][position]]
        scale = Scale(question.type, question.score_unit)
        memory.scale_of[position] = memory.scales.setdefault(scale, len(memory.scales))
    scales = sorted(memory.scales, key=lambda scale: (list(KINDS).index(scale.type), scale))
    questions["scale"] = np.argsort([memory.scales[scale] for scale in scales])[memory.scale_of]
    entries = _updated(memory.sheet, records, questions)
    return Sheet(
        forecasters=records.forecasters,
        scales=scales,
        contracts=memory.contracts,
        questions=questions,
        tags=records.tags,
        entries=entries,
        chosen=np.flatnonzero(~questions["whole"][entries["question"]]),
        marks=memory.marks,
        coin_marks=memory.coin_marks,
        records=records,
        ledger=ref(ledger),
    )


def distinct(positions: Column) -> Column:
    """As `np.unique`, and much faster on small whole numbers."""
    is_present = np.zeros(positions.max(initial=0) + 1, bool)
    is_present[positions] = True
    return np.flatnonzero(is_present)


def one_of(known: tuple[str, ...], word: str, what: str) -> int:
    if word not in known:
        raise BadInput(f"{quoted(word)} is not a {what}. {suggest(word, known)}")
    return known.index(word)


def _questions(records: scorable.Scorable) -> Columns:
    """Each question, with the resolution that stands and the base rate that preceded it."""
    questions, events = dict(records.questions), records.resolutions
    count = len(questions["id"])
    latest = np.full(count, -1)  # -1 picks the blank that is appended to each column
    np.maximum.at(latest, events["question"], np.arange(len(events["question"])))
    questions["open"] = ~np.append(events["stands"], False)[latest]
    latest[questions["open"]] = -1
    questions["resolution"] = latest
    questions["outcome"] = np.append(events["outcome"], "null")[latest]
    questions["resolved_at"] = np.append(events["resolved_at"], np.datetime64("NaT"))[latest]
    for name in ("resolved", "yes"):
        questions[name] = np.append(events[name], False)[latest]
    # A benchmark question as it was put. Its rows carry the same answers, and are scored.
    questions["whole"] = ~np.isnat(questions["round"]) & ~questions["is_row"]

    # A question is first asked no later than it resolves, so its own outcome is never counted.
    made = records.forecasts
    dated = ~np.isnat(made["as_of"])
    asked = questions["resolved_at"].astype(np.int64)
    np.minimum.at(asked, made["question"][dated], made["as_of"][dated].view(np.int64))
    history = questions["resolved"] & questions["binary"]
    known_at = questions["resolved_at"][history].view(np.int64)
    in_time = np.argsort(known_at)
    total = np.searchsorted(known_at[in_time], asked)
    yes = np.append(0, np.cumsum(questions["yes"][history][in_time]))[total]
    questions["base_rate"] = np.asarray(
        Tally._make((yes, total)).base_rate
    )  # whole columns at once
    return questions


def _updated(before: Sheet | None, records: scorable.Scorable, questions: Columns) -> Columns:
    """All entries, by question. Only a new forecast or resolution changes those of a question."""
    asked, settled = records.forecasts["question"], records.resolutions["question"]
    if before is None or records.seq - before.records.seq > _MOST_SPLICED:
        return _entries(records, questions, np.arange(len(asked)))
    is_touched = np.zeros(len(questions["id"]), bool)
    is_touched[asked[len(before.records.forecasts["question"]) :]] = True
    is_touched[settled[len(before.records.resolutions["question"]) :]] = True
    if not is_touched.any():
        return before.entries
    fresh = _entries(records, questions, np.flatnonzero(is_touched[asked]))
    # A stretch of old entries goes before each touched question's fresh ones, and one after all.
    touched = np.flatnonzero(is_touched)
    old_edges, fresh_edges = (
        np.searchsorted(entries["question"], [touched, touched + 1])
        for entries in (before.entries, fresh)
    )
    stretches = [*map(slice, [0, *old_edges[1]], [*old_edges[0], None])]
    inserts = [*map(slice, *fresh_edges), slice(0)]
    return {
        name: np.concatenate(
            [
                piece
                for stretch, insert in zip(stretches, inserts, strict=True)
                for piece in (old[stretch], fresh[name][insert])
            ]
        )
        for name, old in before.entries.items()
    }


def _entries(records: scorable.Scorable, questions: Columns, numbers: Column) -> Columns:
    """Which of these forecasts counts in each contest: the last update in time, else a failure."""
    made = {name: column[numbers] for name, column in records.forecasts.items()}
    answered = ~np.isnan(made["probability"]) | made["answer"].astype(bool)
    late = made["as_of"] > questions["resolved_at"][made["question"]]
    credit = np.where(answered & ((made["snapshot"] == 0) | ~late), made["snapshot"], -1)
    stream = made["question"] * len(records.forecasters) + made["forecaster"]
    stream = stream * len(records.contests) + made["contest"]
    order = np.lexsort((-credit, stream))
    starts = np.flatnonzero(np.diff(stream[order], prepend=-1))
    standing = order[starts]

    kept = ("question", "forecaster", "mode", "as_of", "probability", "answer")
    entries = {name: made[name][standing] for name in kept}
    entries["number"], entries["answered"] = numbers[standing], answered[standing]
    entries["cost"] = np.add.reduceat(made["cost"][order], starts)
    overdue = entries["as_of"] >= (questions["resolution_date"] + DAY)[entries["question"]]
    remembers = np.array([who.remembers for who in records.forecasters], bool)
    replayed = remembers[entries["forecaster"]] & (entries["mode"] != MODES.index("live"))
    counts = (questions["open"] | questions["resolved"])[entries["question"]]
    entries["hindsight"] = entries["answered"] & counts & (late[standing] | overdue | replayed)
    return entries
