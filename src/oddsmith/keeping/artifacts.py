"""Artifacts: content that lasts, named by its SHA-256, which the ledger's runs note."""

import hashlib
from collections.abc import Iterable, Iterator

from oddsmith.core.errors import NotFound, OddsmithError
from oddsmith.keeping.store import Store

FOLDER = "artifacts"


class Lost(OddsmithError):
    """An artifact is missing or altered."""


def put(store: Store, content: bytes) -> str:
    sha256 = hashlib.sha256(content).hexdigest()
    store.put(f"{FOLDER}/{sha256}", content)
    return sha256


def get(store: Store, sha256: str) -> bytes:
    cure = "Check ODDSMITH_ARTIFACTS_URL, or copy it back from a backup."
    try:
        content = b"".join(store.chunks(f"{FOLDER}/{sha256}"))
    except NotFound:
        raise Lost(f"artifact {sha256} is missing from {store.address()}. {cure}") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise Lost(f"artifact {sha256} in {store.address()} was altered. {cure}")
    return content


def intact(store: Store, noted: Iterable[str], losses: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each by its key. What is wrong with the others is added to `losses`."""
    for sha256 in noted:
        try:
            yield f"{FOLDER}/{sha256}", get(store, sha256)
        except Lost as loss:
            losses.append(str(loss))
