"""Which addresses a page may be read from. Models and pages choose them, so none is trusted."""

import asyncio
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

from oddsmith.core.errors import SourceFailed

if TYPE_CHECKING:
    import httpx2

LONGEST_URL = 2_000

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
#: Not public, whatever `is_global` says in some versions of Python. The last is Azure's host agent.
_SPECIAL = [
    ip_network(block)
    for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20", "168.63.129.16/32")
]


def page_address(text: str) -> "httpx2.URL":
    """Parsed by the library that will connect, so that the two cannot disagree about the host."""
    import httpx2

    if len(text) > LONGEST_URL:
        raise SourceFailed(f"the address is over {LONGEST_URL:,} characters. Use a shorter one.")
    try:
        url = httpx2.URL(text.strip())
        valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        valid = False
    if not valid:
        raise SourceFailed("that is not a web address. Give one that starts with http(s)://.")
    if url.userinfo:
        raise SourceFailed("the address holds a user name or password. Give one without.")
    return url.copy_with(fragment=None)


async def checked_addresses(url: "httpx2.URL", private_hosts: Iterable[str]) -> list[str]:
    """The resolver's answer is judged, not the spelling, so 0x7f.1 is known for what it is."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(
            url.raw_host, None, type=socket.SOCK_STREAM
        )
    except OSError:
        raise SourceFailed(f"{url.host} was not found. Check it, and the network.") from None
    addresses = list(dict.fromkeys(str(place[0]) for *_, place in found))
    allowed = _plain(url.host) in map(_plain, private_hosts)
    if not allowed and not all(_is_public(ip_address(address)) for address in addresses):
        raise SourceFailed(
            f"{url.host} is not a public address. If it is yours, add it to private_hosts."
        )
    return addresses


def _plain(host: str) -> str:
    return host.lower().strip("[]").removesuffix(".")


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:  # how a network with only IPv6 spells an IPv4 address
        address = IPv4Address(address.packed[-4:])
    if address.version == 6 and address not in _UNICAST:
        return False
    special = address.is_multicast or any(address in block for block in _SPECIAL)
    return address.is_global and not special
