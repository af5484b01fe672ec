"""The lab's pages."""

from fastapi import APIRouter

from oddsmith.web.pages.lab import attention, benchmarks, calibration

router = APIRouter()
for pages in (attention, calibration, benchmarks):
    router.include_router(pages.router)
