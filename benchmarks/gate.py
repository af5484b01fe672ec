"""How often the gate promotes, by seeded simulation through its own code.

    python benchmarks/gate.py [TRIALS]

Each trial is the smallest suite that can promote: 500 cases in 200 families, half held out. A
case's true chance, its luck and each forecaster's error are all correlated within its family.
A forecaster states the true log-odds plus normal noise. Exits 1 if a target is missed.
"""

import sys
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr

from oddsmith.lab.benchmarks.gate import rule
from oddsmith.lab.benchmarks.records import Case, Result, Suite, Trial

FAMILY = np.repeat(np.arange(200), [1, 2, 3, 4] * 50)
IS_HOLDOUT = FAMILY >= 100
#: The standard deviations of the true log-odds, and of a good forecaster's error in them.
SPREAD, GOOD = 1.5, 0.5
SUITE = Suite(
    name="simulated",
    origin="resolved",
    cases=[
        Case(question_id=n, family=family, as_of=datetime(2025, 1, 1, tzinfo=UTC), is_holdout=held)
        for n, (family, held) in enumerate(zip(FAMILY.tolist(), IS_HOLDOUT.tolist(), strict=True))
    ],
)


def noise_costing(gap):
    """The error that makes the expected Brier score `gap` worse than a good forecaster's."""
    points, weights = np.polynomial.hermite_e.hermegauss(60)
    truth, weights = SPREAD * points[:, None], weights / weights.sum()

    def loss(noise):
        return weights @ (expit(truth + noise * points) - expit(truth)) ** 2 @ weights

    return brentq(lambda noise: loss(noise) - loss(GOOD) - gap, GOOD, 10)


class Scenario(NamedTuple):
    #: The candidate's error, for all cases or for each; the baseline's; and the correlation.
    candidate: object
    baseline: float
    correlation: float = 0.5
    least: float = 0.0
    most: float = 1.0


WORSE, FAR_WORSE = noise_costing(0.03), noise_costing(0.06)
SCENARIOS = {
    "equally good": Scenario(GOOD, GOOD, most=0.05),
    "equally poor": Scenario(FAR_WORSE, FAR_WORSE, most=0.05),
    "equally poor, correlation 0.9": Scenario(FAR_WORSE, FAR_WORSE, 0.9, most=0.05),
    "0.06 better, but level on the holdout": Scenario(
        np.where(IS_HOLDOUT, FAR_WORSE, GOOD), FAR_WORSE
    ),
    "0.03 better": Scenario(GOOD, WORSE, least=0.8),
    "0.03 better, correlation 0.9": Scenario(GOOD, WORSE, 0.9),
}


def simulate(scenario, trials, seed=0):
    """The share of trials promoted, the mean gap, and the share that the holdout alone proves."""
    dice, share, rulings = np.random.default_rng(seed), scenario.correlation, []

    def correlated():
        shared, own = dice.normal(size=FAMILY[-1] + 1)[FAMILY], dice.normal(size=len(FAMILY))
        return share**0.5 * shared + (1 - share) ** 0.5 * own

    def forecaster(name, truth, noise):
        said = expit(truth + noise * correlated()).tolist()
        results = {str(n): Result(probability=p) for n, p in enumerate(said)}
        names = dict.fromkeys(("id", "forecaster", "version"), name)
        return Trial(**names, suite="", mode="pastcasting", track="autonomous", results=results)

    for _ in range(trials):
        truth = SPREAD * correlated()
        happened = (ndtr(correlated()) < expit(truth)).tolist()
        candidate = forecaster("candidate", truth, scenario.candidate)
        baseline = forecaster("baseline", truth, scenario.baseline)
        outcomes = {str(n): outcome for n, outcome in enumerate(happened)}
        rulings.append(rule(SUITE, outcomes, candidate, baseline))
    passed = [ruling for ruling in rulings if not ruling.blockers]
    proved = sum(ruling.holdout.high < 0 for ruling in passed)
    return len(passed) / trials, np.mean([r.overall.delta for r in rulings]), proved / trials


def main(trials=2_000):
    missed = False
    for name, scenario in SCENARIOS.items():
        promoted, gap, proved = simulate(scenario, trials)
        is_met = scenario.least <= promoted <= scenario.most
        missed |= not is_met
        shares = f"promoted {promoted:6.1%}  with no warning {proved:6.1%}"
        print(f"{name:40} gap {gap:+.4f}  {shares}  {'' if is_met else 'MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
