"""API tokens. Only their hashes are kept, so that neither the database nor a backup lets one in."""

import re
import secrets
from contextlib import suppress
from datetime import timedelta
from hashlib import sha256
from typing import Any, Literal

from oddsmith.core.base import Frozen, printable
from oddsmith.core.errors import BadInput, NotFound, Refused, Unavailable, quoted, suggest
from oddsmith.core.times import Instant, now, stamp
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import tokens

_PREFIX = "oddsmith_"  # by which a scanner of secrets can know one
_NAME = re.compile(r"\w[\w.@-]{0,63}")
#: Or every request would be a write.
_USE_NOTED_EVERY = timedelta(hours=1)
_IS_LIVE = tokens.c.revoked_at.is_(None)


class Token(Frozen):
    name: str
    scope: Literal["read", "write"]
    created_at: Instant
    #: To the hour.
    used_at: Instant | None = None
    revoked_at: Instant | None = None


class NewToken(Token):
    #: The secret itself, which cannot be had again.
    token: str


class TokenList(Frozen):
    #: The oldest first, revoked ones included.
    tokens: list[Token]


class Tokens:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def create(self, name: str, *, read_only: bool = False) -> NewToken:
        if not _NAME.fullmatch(name):
            raise BadInput(
                f"{quoted(name)} cannot name a token. Use up to 64 letters, digits and . _ @ -"
            )
        secret = _PREFIX + secrets.token_hex(32)
        row = {"name": name, "scope": "read" if read_only else "write", "created_at": stamp(now())}
        with self._ledger.transaction() as connection:
            self._ledger.take_turn(connection)
            if connection.execute(tokens.select().where(tokens.c.name == name, _IS_LIVE)).first():
                raise Refused(f"there is a token {quoted(name)}. Revoke it, or use another name.")
            stored = row | {"id": secrets.token_hex(8), "sha256": hashed(secret)}
            connection.execute(tokens.insert().values(stored))
        return NewToken.model_validate(row | {"token": secret})

    def list(self) -> TokenList:
        found = self._ledger.select(tokens.select().order_by(tokens.c.created_at, tokens.c.name))
        return TokenList(tokens=[_token(row) for row in found])

    def revoke(self, name: str) -> Token:
        """For good, and at once in every process. Its name is then free again."""
        named = tokens.update().where(tokens.c.name == printable(name), _IS_LIVE)
        with self._ledger.transaction() as connection:
            revoking = named.values(revoked_at=stamp(now())).returning(tokens)
            if row := connection.execute(revoking).first():
                return _token(row)
        live = [token.name for token in self.list().tokens if not token.revoked_at]
        raise NotFound(f"no token in use is named {quoted(name)}. {suggest(name, live)}")

    def check(self, secret: str) -> Token | None:
        """The token that this is, unless it has been revoked."""
        is_it = tokens.c.sha256 == hashed(secret)
        if not (found := self._ledger.select(tokens.select().where(is_it, _IS_LIVE))):
            return None
        token = _token(found[0])
        if not token.used_at or now() - token.used_at > _USE_NOTED_EVERY:
            # A full disk must not shut out whoever is watching it.
            with suppress(Unavailable), self._ledger.transaction() as connection:
                connection.execute(tokens.update().where(is_it).values(used_at=stamp(now())))
        return token


def hashed(secret: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _token(row: Any) -> Token:
    return Token.model_validate({name: row._mapping[name] for name in Token.model_fields})
