"""The lab: what needs attention."""

from fastapi import APIRouter

router = APIRouter()
