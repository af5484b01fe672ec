import shutil

import pytest
from reports.books import Book

from oddsmith.ledger import Ledger


@pytest.fixture(scope="session")
def blank_ledger(tmp_path_factory):
    """Copying a ledger is much quicker than setting one up."""
    path = tmp_path_factory.mktemp("blank") / "ledger.db"
    Ledger(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def book(blank_ledger, tmp_path):
    ledger = Ledger(f"sqlite:///{shutil.copy(blank_ledger, tmp_path)}")
    yield Book(ledger)
    ledger.close()
