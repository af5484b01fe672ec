"""There is no login, so only this machine may connect, and no other website may make it act."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 1_000_000
TOO_LARGE = f"The body is over the limit of {LARGEST_BODY:,} bytes. Send less at once."

_HEADERS = {
    # plotly.js writes styles of its own.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = (
            _refusal(scope["method"], Headers(scope=scope)) if scope["type"] == "http" else None
        )
        app = JSONResponse({"ok": False, "error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_guarded)


def _refusal(method: str, headers: Headers) -> tuple[int, str] | None:
    host, length = headers.get("host", ""), headers.get("content-length", "")
    try:
        name = urlsplit(f"//{host}").hostname if "@" not in host else None
    except ValueError:
        name = None
    if not is_loopback(name):  # or a stranger's name could be made to point here
        return 400, "Host must be localhost or a loopback address."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Origin is another website. Requests must come from this app's own pages."
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign and (
        method not in ("GET", "HEAD") or headers.get("sec-fetch-mode") != "navigate"
    ):
        return 403, "This came from another website, which may only link to a page."
    if length.isdigit() and int(length) > LARGEST_BODY:
        return 413, TOO_LARGE
    return None
