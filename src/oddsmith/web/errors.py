"""Errors as JSON for programs, and as a page for people. Neither ever holds a traceback."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from oddsmith.core.base import printable
from oddsmith.core.errors import BadInput, NotFound, OddsmithError, Refused, Unavailable
from oddsmith.web.rendering import page, see
from oddsmith.web.safety import TOO_LARGE

RETRY_SECONDS = 5
_STATUSES = {NotFound: 404, Refused: 409, BadInput: 400, OddsmithError: 503}
_PLAIN_WORDS = {404: "There is nothing at this address.", 413: TOO_LARGE}


def handle_errors(app: FastAPI) -> None:
    for kind in (OddsmithError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, respond)


def wants_json(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(("/api/", "/metrics/"))


def respond(request: Request, error: Exception) -> Response:
    details: dict[str, object] = {}
    headers = getattr(error, "headers", None) or {}
    path, is_api = request.url.path, wants_json(request)
    if isinstance(error, OddsmithError):
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        message, details = str(error), error.details
        if isinstance(error, Unavailable):
            headers = {"Retry-After": str(RETRY_SECONDS)}
    elif isinstance(error, RequestValidationError):
        findings = map(_finding, error.errors()[:5])
        status, message = 400, "; ".join(findings)
    elif isinstance(error, HTTPException):
        status = error.status_code
        message = _PLAIN_WORDS.get(status, str(error.detail))
        if status == 404 and is_api:
            message += " /api/v1/openapi.json lists the routes."
        if (status, request.method, is_api) == (405, "GET", False):
            return see(path.rpartition("/")[0] or "/")  # a form's address, from history or a tab
    else:
        status, message = 500, f"Oddsmith hit a fault of its own ({type(error).__name__})."
    message = printable(message)
    if is_api:
        return JSONResponse({"ok": False, "error": message, **details}, status, headers)
    shown = page(request, "error.html", status, code=status, message=message)
    shown.headers.update(headers)
    return shown


def _finding(found: dict[str, Any]) -> str:
    if found["type"] == "json_invalid":
        return f"body: is not valid JSON, from character {found['loc'][-1]}"
    if isinstance(found.get("input"), bytes):
        return "body: must be JSON, sent with the header Content-Type: application/json"
    message = found["msg"].removeprefix("Value error, ")
    if found["type"] == "extra_forbidden":
        message = "is not a known key; correct its spelling or remove it"
    return f"{'.'.join(map(str, found['loc'][1:] or found['loc']))}: {message}"
