"""Who may come in, and how often. A secret that is not set lets nobody in."""

from functools import lru_cache
from hashlib import scrypt, sha256
from hmac import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from oddsmith.arena.running.admin import Admin
from oddsmith.web.context import Library

COOKIE, SESSION_SECONDS = "oddsmith_admin", 7 * 24 * 3_600
PER_MINUTE = {"login": 5, "cron": 10, "admin": 30}
NO_PASSWORD = "Nobody can log in until ADMIN_PASSWORD is set and the server is restarted."

_limiter = MovingWindowRateLimiter(MemoryStorage())


class Visitor:
    def __init__(self, request: Request, library: Library) -> None:
        self.admin: Admin = library.arena.admin
        self._request, self._access, self._home = request, self.admin.access, str(library.home)

    @property
    def address(self) -> str:
        """A proxy adds its client's to the end. What comes before is the client's own word."""
        forwarded = ",".join(self._request.headers.getlist("x-forwarded-for"))
        if self._access.trusts_proxy and (last := forwarded.rpartition(",")[2].strip()):
            return last[:64]
        return self._request.client.host if self._request.client else "unknown"

    @property
    def can_log_in(self) -> bool:
        return bool(self._access.password)

    @property
    def is_admin(self) -> bool:
        return self.unsigned(self._request.cookies.get(COOKIE, ""), "session") is not None

    def pace(self, kind: str) -> None:
        limit = RateLimitItemPerMinute(PER_MINUTE[kind])
        if not _limiter.hit(limit, self._home, kind, self.address):
            why = f"That is over {PER_MINUTE[kind]} {kind} requests in a minute. Wait a minute."
            raise HTTPException(429, why, {"Retry-After": "60"})

    def log_in(self, password: str, response: Response) -> None:
        self.pace("login")
        if not self.can_log_in:
            raise HTTPException(401, NO_PASSWORD)
        is_right = _same(password.strip(), self._access.password)  # as variables are read
        self.admin.note_login(self.address, is_right)
        if not is_right:
            raise HTTPException(401, "That is not the password.")
        scheme = self._request.headers.get("x-forwarded-proto") if self._access.trusts_proxy else ""
        response.set_cookie(
            COOKIE,
            self.signed("admin", "session"),
            max_age=SESSION_SECONDS,
            secure="https" in (scheme, self._request.url.scheme),
            httponly=True,
            samesite="lax",
        )

    def check_bearer(self) -> None:
        self.pace("cron")
        scheme, _, token = self._request.headers.get("authorization", "").partition(" ")
        sent = token.strip().encode("latin-1").decode(errors="replace")
        secret = self._access.cron_secret
        if not (secret and scheme.lower() == "bearer" and _same(sent, secret)):
            why = "Send the header Authorization: Bearer, with the server's CRON_SECRET."
            raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})

    def signed(self, text: str, purpose: str) -> str:
        return _signer(self._access.password).dumps(text, purpose)

    def unsigned(self, token: str, purpose: str) -> str | None:
        if not (token and self.can_log_in):
            return None
        try:
            return str(_signer(self._access.password).loads(token, SESSION_SECONDS, salt=purpose))
        except BadData:
            return None


Visiting = Annotated[Visitor, Depends()]


def cron_only(visitor: Visiting) -> None:
    visitor.check_bearer()


def admin_only(visitor: Visiting, response: Response) -> None:
    visitor.pace("admin")
    if not visitor.is_admin:
        cure = "Log in first, with POST /api/admin/login or at /arena/admin."
        raise HTTPException(401, cure if visitor.can_log_in else NO_PASSWORD)
    response.headers["Cache-Control"] = "no-store"


def _same(given: str, secret: str) -> bool:
    """Hashed first, so that not even the length shows in the time taken."""
    return compare_digest(sha256(_bytes(given)).digest(), sha256(_bytes(secret)).digest())


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


@lru_cache(maxsize=4)
def _signer(password: str) -> URLSafeTimedSerializer:
    """A new password ends every session. The key is stretched, as a cookie can test guesses."""
    key = scrypt(_bytes(password), salt=COOKIE.encode(), n=2**14, r=8, p=1)
    return URLSafeTimedSerializer(key, signer_kwargs={"digest_method": sha256})
