import shutil

import pytest

from oddsmith.ledger import Ledger


@pytest.fixture(scope="session")
def empty_ledger(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "ledger.db"
    Ledger(f"sqlite:///{path}").close()
    return path


@pytest.fixture(autouse=True)
def ready_home(home, empty_ledger):
    """Making the tables takes longer than most of these tests do."""
    home.mkdir(exist_ok=True)
    shutil.copy(empty_ledger, home)
