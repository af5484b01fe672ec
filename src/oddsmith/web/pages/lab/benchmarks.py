"""The lab: benchmarks and the gate."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from oddsmith.lab.benchmarks.costs import FEWEST, OUTLIER
from oddsmith.lab.benchmarks.rulings import PROMOTION, TIERS
from oddsmith.lab.benchmarks.views import EFFECTS
from oddsmith.web.context import Library
from oddsmith.web.pages.bench.figures import Axis
from oddsmith.web.rendering import page, see

router = APIRouter(prefix="/lab")

Typed = Annotated[str, Form()]


@router.get("/benchmarks")
def benchmarks(request: Request, library: Library) -> Response:
    found, suites = library.lab.benchmarks().benchmarks, library.lab.suites().suites
    return page(
        request, "lab/benchmarks.html", tab="/lab/benchmarks", suites=suites, benchmarks=found
    )


@router.get("/benchmarks/{benchmark_id}")
def benchmark(request: Request, library: Library, benchmark_id: str, against: str = "") -> Response:
    found = library.lab.gate(benchmark_id, against or None)
    rivals = [
        other
        for other in library.lab.benchmarks().benchmarks
        if (other.suite, other.mode) == (found.suite, found.mode) and other.id != found.id
    ]
    ends = [end for gap in (found.overall, found.holdout) for end in (gap.low, gap.delta, gap.high)]
    return page(
        request,
        "lab/benchmark.html",
        tab="/lab/benchmarks",
        found=found,
        rivals=rivals,
        axis=Axis.around([0, *ends]),
        effects=EFFECTS,
        needed=TIERS[PROMOTION],
    )


@router.post("/benchmarks/{benchmark_id}/decision")
def decide(
    library: Library, benchmark_id: str, decision: Typed, against: Typed = "", note: Typed = ""
) -> Response:
    found = library.lab.decide(benchmark_id, decision, against=against or None, note=note)
    query = f"?against={found.baseline.id}" if found.baseline else ""
    return see(f"/lab/benchmarks/{found.id}{query}")


@router.post("/benchmarks/{benchmark_id}/proposals")
def propose(
    library: Library, benchmark_id: str, change: Typed = "", effect: Typed = "", risk: Typed = ""
) -> Response:
    filed = library.lab.propose(
        benchmark_id, change or None, expected_effect=effect or None, overfit_risk=risk or None
    )
    return see("/lab/proposals" if filed.proposals else "/lab/proposals?drafted=0")


@router.get("/proposals")
def proposals(request: Request, library: Library, drafted: int | None = None) -> Response:
    return page(
        request,
        "lab/proposals.html",
        tab="/lab/proposals",
        proposals=library.lab.proposals().proposals[::-1],
        benchmarks={found.id: found for found in library.lab.benchmarks().benchmarks},
        drafted=drafted,
    )


@router.post("/proposals/{proposal_id}")
def move(library: Library, proposal_id: str, status: Typed, validation: Typed = "") -> Response:
    tested = validation if status == "implemented" else None
    moved = library.lab.proposal(proposal_id, status, validation=tested or None)
    return see(f"/lab/proposals#{moved.id}")


@router.get("/costs")
def costs(request: Request, library: Library) -> Response:
    return page(
        request,
        "lab/costs.html",
        tab="/lab/costs",
        costs=library.lab.costs(),
        benchmarks=library.lab.benchmarks().benchmarks,
        outlier=OUTLIER,
        fewest=FEWEST,
    )
