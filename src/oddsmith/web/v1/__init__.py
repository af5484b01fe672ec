"""/api/v1: the library over HTTP. Probabilities are 0 to 1, in requests too."""

from fastapi import APIRouter

from oddsmith.web.v1 import bench, ledger, questions, research, runs
from oddsmith.web.v1.conventions import errors

router = APIRouter(responses=errors(400, "default"), generate_unique_id_function=lambda r: r.name)
router.include_router(runs.router, tags=["Runs"])
router.include_router(questions.router, tags=["Questions"])
router.include_router(research.router, tags=["Research"])
router.include_router(ledger.router, tags=["Ledger"])
router.include_router(bench.router, tags=["ForecastBench"])
