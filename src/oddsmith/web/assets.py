"""Styles and scripts, all from this server. plotly.js comes from the `plotly` package."""

import gzip
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles


def serve_assets(app: FastAPI) -> None:
    app.add_api_route("/static/plotly.js", _plotly, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def _plotly(request: Request) -> Response:
    headers = {"Cache-Control": "max-age=86400", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_packed(), 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
    return Response(gzip.decompress(_packed()), 200, headers, "text/javascript")


@cache
def _packed() -> bytes:
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return gzip.compress(Path(str(script)).read_bytes(), 4)
