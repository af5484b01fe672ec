"""`Oddsmith.lab`: benchmarks and the gate."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith.forecasters.base import Panelist
from oddsmith.ledger import Ledger
from oddsmith.runs.results import Watcher
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.lab.benchmarks.costs import Costs
    from oddsmith.lab.benchmarks.proposals import Proposal, Proposals
    from oddsmith.lab.benchmarks.register import Register
    from oddsmith.lab.benchmarks.views import Benchmark, BenchmarkRun, Benchmarks, Suites, SuiteView


class LabBenchmarks:
    _settings: Settings
    _ledger: Ledger

    def suite(
        self,
        name: str,
        *,
        rounds: str | Sequence[str] = (),
        resolved: bool = False,
        btf2: str | Path | None = None,
        tag: str | None = None,
        answered_by: Sequence[str] = (),
        holdout: float | None = None,
    ) -> "SuiteView":
        """Freeze a list of resolved yes-or-no questions, and hold out a share (half) of them."""
        from oddsmith.lab.benchmarks.suites import make_suite

        wanted, file = [rounds] if isinstance(rounds, str) else rounds, Path(btf2) if btf2 else None
        made = make_suite(self._ledger, name, wanted, resolved, file, tag, answered_by, holdout)
        return self._register().suite(made.name)

    def suites(self) -> "Suites":
        from oddsmith.lab.benchmarks.views import Suites

        register = self._register()
        return Suites(suites=[register.suite(name) for name in register.suites])

    def benchmark(
        self,
        suite: str,
        forecasters: str | Sequence[str | Panelist] = (),
        *,
        mode: str = "pastcasting",
        development: bool = False,
        max_cases: int | None = None,
        label: str | None = None,
        execute: bool = False,
        max_cost: float | None = None,
        concurrency: int | None = None,
        watch: Watcher | None = None,
    ) -> "BenchmarkRun":
        """Plan a suite for forecasters, and with `execute` ask them. Answers are reused."""
        from oddsmith.lab.benchmarks.runs import Order, carry_out

        chosen = [forecasters] if isinstance(forecasters, str) else forecasters
        order = Order(suite, chosen, mode, development, max_cases, label)
        return carry_out(self._settings, self._ledger, order, execute, max_cost, concurrency, watch)

    def benchmarks(self) -> "Benchmarks":
        """Each against its primary baseline, newest first."""
        from oddsmith.lab.benchmarks.views import Benchmarks

        register = self._register()
        return Benchmarks(benchmarks=[*map(register.benchmark, reversed(register.trials.values()))])

    def gate(self, benchmark: str, against: str | None = None) -> "Benchmark":
        """A benchmark, by id, label or forecaster, with all that stands in its way."""
        register = self._register()
        return register.benchmark(register.find(benchmark), against)

    def decide(
        self,
        benchmark: str,
        decision: str,
        *,
        against: str | None = None,
        note: str = "",
        reviewer: str | None = None,
    ) -> "Benchmark":
        """The latest decision stands, so `candidate` takes a promotion back."""
        register = self._register()
        trial = register.find(benchmark)
        register.decide(trial, decision, against, note, reviewer)
        return self.gate(trial.id, against)

    def propose(
        self,
        benchmark: str,
        change: str | None = None,
        *,
        evidence: Sequence[str] = (),
        expected_effect: str | None = None,
        overfit_risk: str | None = None,
        validation_plan: str | None = None,
    ) -> "Proposals":
        """File a change of your own, or draft some from a benchmark's failures and dear cases."""
        from oddsmith.lab.benchmarks import proposals

        terms = {
            "change": change,
            "evidence": [self._ledger.question(reference).id for reference in evidence] or None,
            "expected_effect": expected_effect,
            "overfit_risk": overfit_risk,
            "validation_plan": validation_plan,
        }
        given = {name: value for name, value in terms.items() if value is not None}
        return proposals.propose(self._ledger, self._register(), benchmark, given)

    def proposals(self) -> "Proposals":
        from oddsmith.lab.benchmarks.proposals import Proposals, listed

        return Proposals(proposals=[*listed(self._ledger, self._register()).values()])

    def proposal(
        self,
        proposal_id: str,
        status: str | None = None,
        *,
        validation: str | None = None,
        note: str = "",
        reviewer: str | None = None,
    ) -> "Proposal":
        """A proposal, after any change of status. `implemented` must pass the gate."""
        from oddsmith.lab.benchmarks.proposals import find, move

        register = self._register()
        found = find(self._ledger, register, proposal_id)
        move(self._ledger, register, found, status, validation, note, reviewer)
        return find(self._ledger, register, proposal_id)

    def costs(self) -> "Costs":
        """Spending by forecaster, and the forecasts that cost far more than their like."""
        from oddsmith.lab.benchmarks.costs import costs

        return costs(self._ledger)

    def _register(self) -> "Register":
        from oddsmith.lab.benchmarks.register import Register

        return Register(self._settings, self._ledger)
