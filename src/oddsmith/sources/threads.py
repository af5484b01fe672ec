"""Threads for the slow work on a page's text.

The event loop's own pool also looks up host names, so a queue of pages there would make connections
time out.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

_POOL = ThreadPoolExecutor(thread_name_prefix="pages")


async def in_page_thread(work: Callable[[A], T], argument: A) -> T:
    return await asyncio.get_running_loop().run_in_executor(_POOL, work, argument)
