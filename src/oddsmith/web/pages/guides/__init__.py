"""Pages that teach forecasting: a short course and a field guide. Neither writes to the ledger."""

from fastapi import APIRouter

from oddsmith.web.pages.guides import course, field_guide

router = APIRouter()
router.include_router(course.router)
router.include_router(field_guide.router)
