"""The lab: calibration."""

from fastapi import APIRouter

router = APIRouter()
