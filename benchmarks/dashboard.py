"""CPU time of the dashboard's pages, on the ledger in ODDSMITH_HOME. Target: 300 ms once warm."""

import time
from statistics import median

from fastapi.testclient import TestClient

from oddsmith import Oddsmith
from oddsmith.web.app import create_app
from oddsmith.web.pages.bench.frame import TABS

#: Always 0.5 answers every row, so it is the most work.
HEAVIEST = [
    "failures?run=always-0.5",
    "compare?a=always-0.5&b=always-0",
    "questions?q=will+the&order=hardest&source=fred",
]


def milliseconds(client: TestClient, page: str) -> float:
    start = time.process_time()
    client.get(f"/bench/{page}".rstrip("/")).raise_for_status()
    return 1_000 * (time.process_time() - start)


if __name__ == "__main__":
    with Oddsmith() as library:
        client = TestClient(create_app(library), base_url="http://127.0.0.1")
        print(f"{'first':>6} {'warm':>6}")
        for page in [*TABS, *HEAVIEST]:
            first, *later = (milliseconds(client, page) for _ in range(6))
            print(f"{first:6.0f} {median(later):6.0f}  /bench/{page}")
