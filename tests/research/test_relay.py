"""A capable model's own replies, replayed over the pages that it read. Both are model-written."""

import json
from pathlib import Path

import pytest
from scripted_team import as_said, part
from small_web import SmallWeb
from strict_apis import StrictServer

from oddsmith import Oddsmith

RELAY = Path(__file__).with_name("relay")


@pytest.mark.slow
def test_a_capable_models_replies_end_in_a_cited_report(monkeypatch, tmp_path):
    replies = json.loads((RELAY / "replies.json").read_text())
    with (
        SmallWeb(RELAY) as web,
        StrictServer(lambda request: as_said(replies[part(request)].pop(0))) as server,
    ):
        for name, value in (web.environment() | server.environment()).items():
            monkeypatch.setenv(name, value)
        with Oddsmith(tmp_path, **web.settings()) as library:
            [asked] = library.ask(web.request, "research:claude-sonnet-5-5").questions
            report, written = library.report(asked.id), library.markdown(asked.id)
    assert not any(replies.values()) and server.refusals == []
    assert report.headline == "Finland 98.9%, Iceland 0.7%, Denmark 0.3%, Other <0.1%"
    assert report.method["Track"] == "autonomous" and not report.state.research.problems
    assert len(report.evidence) == 21 and all(each.verified for each in report.evidence)
    assert "For the favourite: To take first place" in written and "[Still at the Top?" in written

    sent = "\n".join(request.text for request in server.requests)
    assert "The interviews on which the result depends" in sent
    for withheld in ("Finland at 1/12", "Foresight Exchange", "Nine in a row", "nine-in-a-row"):
        assert withheld not in sent + written
