"""The ledger for Prometheus. Users' words become labels only if they are among the commonest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from prometheus_client import Metric, generate_latest

from oddsmith.core.audits import NOT_APPLICABLE
from oddsmith.lab.batches.health import VERDICTS
from oddsmith.lab.out.contents import statuses
from oddsmith.ledger import Ledger, usage
from oddsmith.reports.dimensions import DIMENSIONS
from oddsmith.reports.measures import domain
from oddsmith.reports.scoreboard import divisions
from oddsmith.reports.sheet import BINARY, Scale, Sheet
from oddsmith.scoring import calibration

if TYPE_CHECKING:
    from oddsmith.lab.lab import Lab

#: How many values a label of users' words keeps. The rest are folded into one.
MOST = 8
OTHER = "(other)"
#: Slices by age move even when the ledger does not.
_KEPT_SECONDS = 300
#: A reading that took over a second is kept this many times as long, whatever is recorded since.
_REST = 20

Samples = Mapping[Any, float]


@dataclass
class _Reading:
    lock: Lock = field(default_factory=Lock)
    length: int = -1
    at: float = 0.0
    took: float = 0.0
    families: list[Metric] = field(default_factory=list)

    def holds_at(self, length: int) -> bool:
        age = monotonic() - self.at
        is_dear = self.took > 1 and age < _REST * self.took
        return is_dear or (length == self.length and age < _KEPT_SECONDS)


@dataclass
class _Collected:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


_readings: WeakKeyDictionary[Ledger, _Reading] = WeakKeyDictionary()


def metrics(lab: "Lab", ledger: Ledger) -> str:
    last = _readings.setdefault(ledger, _Reading())
    with last.lock:
        if not last.holds_at(length := ledger.length()):
            began = monotonic()
            last.families = [*_work(ledger), *_scores(Sheet.read(ledger)), *_lab(lab)]
            last.length, last.at, last.took = length, monotonic(), monotonic() - began
    tasks = _gauge("tasks", "Runs", "status", usage.run_counts(ledger))
    return generate_latest(_Collected([tasks, *last.families])).decode()


def _gauge(name: str, about: str, labels: str, samples: Samples) -> Metric:
    """All are gauges: a total falls when its label drops out of the commonest."""
    family = Metric(f"oddsmith_{name}", about, "gauge")
    for key, value in samples.items():
        words = map(str, key if isinstance(key, tuple) else (key,))
        family.add_sample(family.name, dict(zip(labels.split(), words, strict=True)), float(value))
    return family


def _folding(counts: Mapping[str, int]) -> Callable[[str], str]:
    kept = {word for word, _ in Counter(counts).most_common(MOST)}
    return lambda word: word if word in kept else OTHER


def _totals(pairs: Iterable[tuple[Any, float]]) -> Samples:
    totals: dict[Any, float] = defaultdict(float)
    for key, value in pairs:
        totals[key] += value
    return totals


def _work(ledger: Ledger) -> Iterator[Metric]:
    uses = usage.uses(ledger)
    model = _folding(Counter(use.model for use in uses))
    sums: dict[str, tuple[str, Callable[[usage.Use], float]]] = {
        "calls": ("Calls to models", lambda use: 1),
        "calls_failed": ("Calls without a usable reply", lambda use: use.fault is not None),
        "calls_unpriced": ("Calls whose cost is unknown", lambda use: use.cost is None),
        "call_seconds": ("Time spent in calls", lambda use: use.seconds),
        "call_cost_dollars": ("The known cost of calls", lambda use: use.cost or 0),
        "input_tokens": ("Tokens sent", lambda use: use.input_tokens),
        "output_tokens": ("Tokens received", lambda use: use.output_tokens),
    }
    for name, (about, amount) in sums.items():
        yield _gauge(name, about, "model", _totals((model(u.model), amount(u)) for u in uses))
    domains = Counter(domain(met.source) for met in usage.sources_met(ledger))
    host = _folding(domains)
    met = _totals((host(name), count) for name, count in domains.items())
    yield _gauge("sources", "Pages that research runs met", "domain", met)


def _scores(sheet: Sheet) -> Iterator[Metric]:
    asked = sheet.questions
    standing = Counter(zip(asked["type"], statuses(asked), strict=True))
    yield _gauge("questions", "Questions, by their resolution", "type status", standing)
    scored = sheet.scored()
    ranked = list(divisions(scored))
    with_units = _totals((d.scale, len(d.sheet)) for d in ranked if d.scale.unit)
    units = sorted(with_units, key=with_units.__getitem__, reverse=True)[:MOST]
    # Each table has a number. Scores in the rarer units have none: they cannot be folded together.
    tables: list[tuple[str, ...]] = []
    table_of = np.zeros(len(sheet.entries["question"]), np.intp)
    score = np.full(len(table_of), np.nan)
    errors: dict[tuple[str, str], float] = {}
    for track, scale, part in ranked:
        if not scale.unit or scale in units:
            table_of[part.chosen] = len(tables)
            score[part.chosen] = part.scores(scale)[scale.metric]
            tables.append((track, scale.type, scale.unit or "", scale.metric))
        errors |= _calibration(track, scale, part)

    counts, means = {}, {}
    for key, chosen in _slices(scored.where(~np.isnan(score[scored.chosen]))):
        sizes, sums = np.bincount(table_of[chosen]), np.bincount(table_of[chosen], score[chosen])
        for table in np.flatnonzero(sizes):
            labels = (*key, *tables[table])
            counts[labels], means[labels] = sizes[table], sums[table] / sizes[table]
    names = "dimension slice track type unit metric"
    yield _gauge("scored_forecasts", "Forecasts that have a score", names, counts)
    yield _gauge("score_mean", "Their mean score; lower is better", names, means)
    yield _gauge("calibration_error", "ECE on binary questions", "track forecaster", errors)


def _slices(scored: Sheet) -> Iterator[tuple[tuple[str, str], Any]]:
    for name, dimension in DIMENSIONS.items():
        found = {word: part.chosen for word, part in dimension(scored) if word != NOT_APPLICABLE}
        label, folded = _folding({word: len(c) for word, c in found.items()}), defaultdict(list)
        for word, chosen in found.items():
            folded[label(word)].append(chosen)
        for word, some in folded.items():  # tags overlap, and a forecast counts once
            chosen = np.flatnonzero(np.bincount(np.concatenate(some))) if some[1:] else some[0]
            yield (name, word), chosen


def _calibration(track: str, scale: Scale, scored: Sheet) -> dict[tuple[str, str], float]:
    parts = dict(DIMENSIONS["forecaster"](scored)) if scale == BINARY else {}
    busiest = sorted(parts.items(), key=lambda pair: -len(pair[1]))[:MOST]
    return {(track, name): calibration(p["yes"], p["probability"])[1] for name, p in busiest}


def _lab(lab: "Lab") -> Iterator[Metric]:
    queue, waiting = lab.attention(limit=0), lab.attention(status="open", limit=0)
    yield _gauge("attention_items", "Items in the attention queue", "status", queue.statuses)
    yield _gauge("attention_open", "Open items", "severity", waiting.severities)
    yield _gauge("attention_causes", "Open items, under each cause", "kind", waiting.kinds)
    health = dict.fromkeys(VERDICTS, 0) | Counter(b.status for b in lab.batches().batches)
    yield _gauge("batches", "Batches, by their health", "status", health)
    candidates = lab.candidates().candidates
    steps = Counter((c.kind, c.status, str(c.is_active).lower()) for c in candidates)
    yield _gauge("calibration_candidates", "Platt fits and guards", "kind status active", steps)
    runs = lab.benchmarks().benchmarks
    gates = Counter((r.verdict or "", "blocked" if r.blockers else "clear") for r in runs)
    yield _gauge("benchmarks", "Benchmark runs", "verdict gate", gates)
    costs = _totals((run.mode, run.cost or 0) for run in runs)
    yield _gauge("benchmark_cost_dollars", "Their known cost", "mode", costs)
    proposals = Counter(proposal.status for proposal in lab.proposals().proposals)
    yield _gauge("proposals", "Workflow proposals", "status", proposals)
