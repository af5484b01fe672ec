"""The run API that existing clients speak: camelCase keys, and probabilities in percent."""

from importlib.metadata import version

from fastapi import APIRouter

from oddsmith.core.errors import OddsmithError
from oddsmith.web.compatible import benchmarks, resolutions, runs
from oddsmith.web.compatible.wire import Json
from oddsmith.web.context import Library

# The OpenAPI document describes /api/v1, whose probabilities are 0 to 1.
router = APIRouter(include_in_schema=False)
router.include_router(runs.router)
router.include_router(resolutions.router)
router.include_router(benchmarks.router)


@router.get("/health")
def health(library: Library) -> Json:
    try:
        library.runs(limit=1)
    except Exception:  # whose message may hold a path or a database's address
        raise OddsmithError("The ledger cannot be read. Run oddsmith doctor.") from None
    return {"ok": True, "version": version("oddsmith")}
