"""A log line and a span for each request. They name its route, and nothing the caller wrote."""

import logging
from http import HTTPMethod, HTTPStatus
from secrets import token_hex

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oddsmith.telemetry import event, span


def observed(app: ASGIApp) -> ASGIApp:
    async def observing(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request_id = token_hex(8)

        async def send_noted(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Request-Id"] = request_id
                ended["status"] = status = message["status"]
                if status >= 500:
                    ended["error"] = HTTPStatus(status).phrase
            await send(message)

        with span("request", request_id=request_id) as ended:
            is_known = scope["method"] in HTTPMethod.__members__
            ended["method"] = scope["method"] if is_known else "_OTHER"
            try:
                return await app(scope, receive, send_noted)
            except Exception as error:  # Starlette has sent the 500, and raises it again for us
                ended["error"] = error
                event("request_failed", logging.ERROR, route=_route(scope), error=error)
                raise
            finally:
                caller = scope.get("state", {}).get("caller")
                ended.update(route=_route(scope), caller=caller and caller.name)

    return observing


def _route(scope: Scope) -> str | None:
    if "app_root_path" in scope:  # within a mount
        return f"{scope['root_path']}/{{path}}"
    # `scope["route"]` lacks the prefix that its router was included under.
    route = scope.get("fastapi", {}).get("effective_route_context") or scope.get("route")
    return getattr(route, "path_format", None)
