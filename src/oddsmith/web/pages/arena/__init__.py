"""The arena's public pages."""

from fastapi import APIRouter

from oddsmith.web.pages.arena import browsing, standings

router = APIRouter()
router.include_router(standings.router)
router.include_router(browsing.router)
