import pytest
from paper_venue import PaperArena, PaperVenue


@pytest.fixture
def venue():
    return PaperVenue(rain=0.3, snow=0.8, final={"Lakers": 0.55, "76ers": 0.47})


@pytest.fixture
def arena(oddsmith, server, venue):
    """Starts a cohort with the model `m`, or with those named."""
    return lambda *models, **more: PaperArena(oddsmith(), venue, *(models or ["m"]), **more)


@pytest.fixture
def says(server):
    """Sets what every model replies."""

    def set_reply(reply):
        server.respond = lambda request: reply

    return set_reply
