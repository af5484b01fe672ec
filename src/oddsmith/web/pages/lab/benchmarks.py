"""The lab: benchmarks and the gate."""

from fastapi import APIRouter

router = APIRouter()
