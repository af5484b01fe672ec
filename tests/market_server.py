"""Polymarket's catalog (Gamma), order books (CLOB) and past prices on the loopback address.

with MarketServer() as polymarket:
    os.environ.update(polymarket.environment())
    rain = polymarket.add("rain", 0.3)                      # returns its id
    polymarket.add("final", {"FaZe": 0.6, "illwill": 0.4}, event="cup")
    polymarket.price("rain", 0.4)
    polymarket.resolve("rain", "Yes")                       # or "50-50"
    polymarket.fail("/midpoints")                           # until `mend()`

A market is named by its slug or its id. Replies have the shapes of recorded ones, but for 50-50
payouts, v2 markets, `POST /midpoints` and errors, of which there is no recording.
It is a `WebServer`, so `routes` can script Manifold, Kalshi and Metaculus beside it.
"""

import json
from datetime import timedelta
from decimal import Decimal
from hashlib import sha256

from web_server import Raw, WebServer

from oddsmith.core.times import now

NO_BOOK = Raw(404, {"error": "No orderbook exists for the requested token id"})
NOT_FOUND = Raw(404, {"type": "not found error", "error": "slug not found"})


class MarketServer(WebServer):
    def __init__(self, routes=None):
        super().__init__(routes)
        #: As Gamma has them, by id. A market's `events` holds its event's id.
        self.markets, self.events = {}, {}
        #: By token: a midpoint, a book if one was set, and (second, price) pairs.
        self.mids, self.books, self.past = {}, {}, {}
        self._failures = {}
        self.routes |= {f"/polymarket{part}/*": self._serve for part in ("", "_clob", "_data")}

    def add(self, slug, price=0.5, *, volume=1_000, event=None, fee=None, version="v1", **fields):
        """`price` is that of Yes, or prices by outcome. `fields` replace Gamma's own."""
        key = str(500_001 + len(self.markets))
        outcomes = list(price) if isinstance(price, dict) else ["Yes", "No"]
        tokens = [str(int(sha256(f"{key}{name}".encode()).hexdigest(), 16)) for name in outcomes]
        self.markets[key] = {
            "id": key,
            "question": f"Will {slug} happen?",
            "slug": slug,
            "description": f'This market will resolve to "Yes" if {slug} happens.',
            "createdAt": "2025-01-01T00:00:00.123456Z",
            "endDate": f"{(now() + timedelta(90)).date()}T12:00:00Z",
            "outcomes": json.dumps(outcomes),
            "volume": str(volume),
            "volumeNum": volume,
            "active": True,
            "closed": False,
            "acceptingOrders": True,
            "groupItemTitle": slug,
            "version": version,
            "clobTokenIds": json.dumps(tokens) if version == "v1" else None,
            "positionIds": tokens if version == "v2" else [token[::-1] for token in tokens],
            "takerBaseFee": 1000,
            "feesEnabled": fee is not None,
            "feeSchedule": {"exponent": 1, "rate": fee or 0.07, "takerOnly": True},
            "events": [self.event(event or slug)["id"]],
        }
        self.price(key, price)
        self.markets[key] |= fields
        return key

    def event(self, slug, **fields):
        """Makes or changes one. With `negRisk=True` its markets exclude each other."""
        event = next((each for each in self.events.values() if each["slug"] == slug), None)
        if event is None:
            key = str(9_001 + len(self.events))
            event = {"id": key, "slug": slug, "title": f"Which {slug}?", "negRisk": False}
            self.events[key] = event | {"description": "As its markets say.", "closed": False}
            event = self.events[key]
        event |= fields
        return event

    def load(self, recordings):
        """Every market and event in the recordings' folder, at the catalog's prices."""
        for path in sorted((recordings / "polymarket-gamma").glob("*.json")):
            reply = json.loads(path.read_text())
            if path.name.startswith(("event", "public-search")):
                for event in [reply] if "slug" in reply else reply["events"]:
                    self._take([market | {"events": [event]} for market in event["markets"]])
            else:
                self._take(reply if isinstance(reply, list) else reply.get("markets", [reply]))
        for path in (recordings / "polymarket-clob").glob("book-*.json"):
            book = json.loads(path.read_text())
            self.books[book["asset_id"]] = book

    def _take(self, markets):
        for market in markets:
            events = market.get("events", [])
            self.events |= {e["id"]: {k: v for k, v in e.items() if k != "markets"} for e in events}
            self.markets[market["id"]] = market | {"events": [event["id"] for event in events]}
            if not market["closed"] and "outcomePrices" in market:
                prices = json.loads(market["outcomePrices"])
                self.mids |= zip(self.tokens(market["id"]).values(), prices, strict=True)

    def market(self, name):
        """Change what it returns to change the catalog."""
        return self.markets.get(name) or next(m for m in self.markets.values() if m["slug"] == name)

    def tokens(self, name):
        market = self.market(name)
        is_v2 = market.get("version") == "v2"
        tokens = market["positionIds"] if is_v2 else json.loads(market["clobTokenIds"])
        return dict(zip(json.loads(market["outcomes"]), tokens, strict=True))

    def price(self, name, price, *, catalog=None):
        """Moves its midpoints, and the catalog's prices to the same or to `catalog`.

        With a price of None it has no book.
        """
        for outcome, token in self.tokens(name).items():
            self.mids[token] = None if price is None else _by_outcome(price)[outcome]
        if (shown := price if catalog is None else catalog) is not None:
            self._show(name, _by_outcome(shown))

    def book(self, name, outcome, *, bids=(), asks=()):
        """Pairs of price and size. Unless set, a book is deep, and a cent from the midpoint."""
        self.books[self.tokens(name)[outcome]] = _book(bids, asks)

    def history(self, name, prices):
        """`prices` maps past instants to prices. Each is served in the bucket that holds it."""
        for outcome, token in self.tokens(name).items():
            points = ((at, _by_outcome(price)[outcome]) for at, price in prices.items())
            self.past[token] = [(int(at.timestamp()), float(price)) for at, price in points]

    def close(self, name, **fields):
        """Trading stops, with no winner yet."""
        closed_at = f"{now():%Y-%m-%d %H:%M:%S}+00"
        self.price(name, None)
        self.market(name).update({"closed": True, "closedTime": closed_at} | fields)

    def resolve(self, name, winner, **fields):
        """To an outcome, or "50-50". `umaResolutionStatus=None` leaves only the prices to tell."""
        outcomes = self.tokens(name)
        assert winner in (*outcomes, "50-50")
        paid = {each: 0.5 if winner == "50-50" else int(each == winner) for each in outcomes}
        self._show(name, _by_outcome(paid))
        is_v2 = self.market(name).get("version") == "v2"
        flag = "resolutionStatus" if is_v2 else "umaResolutionStatus"
        self.close(name, **{flag: "resolved"} | fields)

    def fail(self, path="", reply=None):
        """Paths that start so, such as "/book" or "/markets", give `reply`, or else HTTP 403.

        A 5xx is tried again, and then the client leaves the service alone for a minute.
        """
        self._failures[path] = reply or Raw(403, "Blocked.")

    def mend(self):
        self._failures.clear()

    def calls(self, path):
        return [each for each in self.requests if "/" + each.path.split("/", 2)[-1] == path]

    def _show(self, name, prices):
        self.market(name)["outcomePrices"] = json.dumps([prices[o] for o in self.tokens(name)])

    def _serve(self, request):
        _, service, path = request.path.split("/", 2)
        for start, reply in list(self._failures.items()):
            if f"/{path}".startswith(start):
                return reply
        if (service, path) == ("polymarket_data", "v2/prices-history"):
            return self._history(request.query)
        return (self._gamma if service == "polymarket" else self._clob)(path, request)

    def _gamma(self, path, request):
        kind, _, rest = path.partition("/")
        if kind == "events" and rest != "keyset":
            found = (e for e in self.events.values() if rest in (e["id"], f"slug/{e['slug']}"))
            return next(map(self._with_markets, found), NOT_FOUND)
        query, wanted = request.query, request.repeated
        if "_" in query.get("order", "") or not all(map(str.isdigit, wanted.get("id", ()))):
            return Raw(422, {"type": "validation error"})
        if kind == "events":
            items = list(map(self._with_markets, self.events.values()))
        else:
            versions = wanted.get("version", ["v1"])
            listed = (m for m in self.markets.values() if m.get("version", "v1") in versions)
            items = [m | {"events": [self.events[key] for key in m["events"]]} for m in listed]
        items = [each for each in items if each["closed"] == (query.get("closed") == "true")]
        for name in wanted.keys() & {"id", "slug"}:
            items = [each for each in items if each[name] in wanted[name]]
        if order := query.get("order"):
            items.sort(key=lambda each: each.get(order) or 0, reverse=query["ascending"] == "false")
        start = int(query.get("after_cursor", "at0").removeprefix("at"))
        end = start + min(int(query.get("limit", 20)), 100)
        more = {"next_cursor": f"at{end}"} if end < len(items) else {}
        return {kind: items[start:end], **more} if rest == "keyset" else items[start:end]

    def _with_markets(self, event):
        own = [market for market in self.markets.values() if event["id"] in market["events"]]
        markets = [{k: v for k, v in market.items() if k != "events"} for market in own]
        return event | {"markets": markets, "volume": sum(m.get("volumeNum") or 0 for m in own)}

    def _clob(self, path, request):
        if path == "midpoints":
            if len(request.body) > 500:
                return Raw(400, {"error": "Payload exceeds the limit"})
            tokens = (each["token_id"] for each in request.body)
            return {token: self.mids[token] for token in tokens if self.mids.get(token)}
        if path not in ("midpoint", "book"):
            return NOT_FOUND
        if not (mid := self.mids.get(token := request.query["token_id"])):
            return NO_BOOK
        if path == "midpoint":
            return {"mid": mid}
        bid, ask = (Decimal(mid) + Decimal(step) for step in ("-0.01", "0.01"))
        return self.books.get(token) or _book([(bid, 10**6)], [(ask, 10**6)])

    def _history(self, query):
        token, first, last = query["token_id"], int(query["start"]), int(query["end"])
        if last - first > 15 * 86_400:
            return Raw(400, {"error": "the interval is too long"})
        width = int(query["bucket_seconds"])
        is_kept = self.mids.get(token) or width >= 43_200  # once it has closed
        buckets = {at - at % width: price for at, price in sorted(self.past.get(token, []))}
        points = [
            {"timestamp": at, "price": price, "resolution_seconds": width}
            for at, price in buckets.items()
            if is_kept and first <= at < last
        ]
        start = int(query.get("cursor", 0))
        more = start + 2 < len(points)
        pagination = {"has_more": more, "next_cursor": str(start + 2) if more else None}
        return {"data": points[start : start + 2], "pagination": pagination}


def _by_outcome(price):
    prices = price if isinstance(price, dict) else {"Yes": price, "No": 1 - Decimal(str(price))}
    return {outcome: str(each) for outcome, each in prices.items()}


def _book(bids, asks):
    """The best level is last on both sides."""
    sides = {"bids": sorted(bids), "asks": sorted(asks, reverse=True)}
    return {
        side: [{"price": str(price), "size": str(size)} for price, size in levels]
        for side, levels in sides.items()
    }
