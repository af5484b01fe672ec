"""A web server on the loopback address that answers from scripted routes.

with WebServer({"/news": "<p>Rain.</p>", "/searxng/search": {"results": []}}) as server:
    os.environ.update(server.environment())

A route is a path, or a prefix that ends in `*`. It gives text (sent as HTML), a `Raw`, `HANG_UP`,
any other value (sent as JSON), or a function from the `Request` to one of these.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from model_server import HANG_UP, Raw

KEYED = ("exa", "tavily", "brave", "asknews")
SERVICES = (
    *("wikipedia", "gdelt", "searxng", "wayback", "fred", "yahoo", "dbnomics"),
    *(
        "polymarket",
        "polymarket_clob",
        "polymarket_data",
        "manifold",
        "kalshi",
        "metaculus",
        *KEYED,
    ),
)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    #: Names are in lower case.
    headers: dict
    body: object
    #: Every value of each name in the query.
    repeated: dict


def in_turn(*replies):
    """A route that gives each reply once, and the last from then on."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def redirect(location):
    return Raw(302, headers={"Location": location})


class WebServer:
    def __init__(self, routes=None):
        self.routes = dict(routes or {})
        self.requests = []
        self._listener = _Listener(("127.0.0.1", 0), _Connection)
        self._listener.answer = self._answer
        self.port = self._listener.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown()
        self._listener.server_close()

    def environment(self):
        """Variables that send every service here, each under a path of its name."""
        addresses = {f"{name.upper()}_BASE_URL": f"{self.url}/{name}" for name in SERVICES}
        keys = {f"{name.upper()}_API_KEY": f"dummy-{name}-key" for name in KEYED}
        return addresses | keys | {"METACULUS_TOKEN": "dummy-metaculus-token"}

    def _answer(self, request):
        self.requests.append(request)
        prefixes = (r for r in self.routes if r.endswith("*") and request.path.startswith(r[:-1]))
        route = request.path if request.path in self.routes else next(prefixes, None)
        reply = self.routes.get(route, Raw(404, "Nothing is served here."))
        return reply(request) if callable(reply) else reply


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class _Connection(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "null")
        repeated = parse_qs(query, keep_blank_values=True)
        query = {name: values[-1] for name, values in repeated.items()}
        reply = self.server.answer(Request(self.command, path, query, headers, body, repeated))
        if reply is not HANG_UP:
            with suppress(OSError):  # the client may have given up
                self._send(reply if isinstance(reply, Raw) else Raw(200, reply))

    do_POST = do_GET

    def _send(self, reply):
        """A body that is an iterator of bytes is sent piece by piece."""
        body, kind = reply.body, "text/html; charset=utf-8"
        if not isinstance(body, str | bytes | Iterator):
            body, kind = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in ({"Content-Type": kind} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [body] if isinstance(body, bytes) else body:
            self.wfile.write(piece)

    def log_message(self, *arguments):
        pass
