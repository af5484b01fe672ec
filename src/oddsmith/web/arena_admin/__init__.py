"""The arena's routes that need a secret: /api/cron, /api/admin and the pages at /arena/admin."""

from fastapi import APIRouter

from oddsmith.web.arena_admin import api, pages

router = APIRouter(include_in_schema=False)
for routes in (api.cron, api.door, api.router, pages.door, pages.router):
    router.include_router(routes)
