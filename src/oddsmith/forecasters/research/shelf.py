"""The evidence in front of one model: labelled, cut to fit, and checked when it is cited."""

import re
from collections.abc import Iterable

from oddsmith.core.evidence import Evidence
from oddsmith.core.passages import excerpt, is_quoted
from oddsmith.core.study import Claim
from oddsmith.forecasters.research.forms import Schema, Stated, as_json, sentence

CITATION: dict[str, Schema] = {
    "source": {
        "type": "string",
        "description": "its label, such as S1",
        "pattern": "^S[0-9]{1,3}$",
    },
    "quote": sentence("a few words copied exactly from it", 200),
    "claim": sentence("what they show", 200),
}
_SHORTEST_EXCERPT = 400
#: How many times more is shown of a page that was asked for.
_OPENED_SHARE = 4


class Shelf:
    def __init__(self, pages: Iterable[Evidence], room: int) -> None:
        self._pages: dict[str, Evidence] = {}
        self._labels: dict[str, str] = {}
        self._opened: set[str] = set()
        self._room = room
        self.add(pages)

    def __len__(self) -> int:
        return len(self._pages)

    @property
    def page_ids(self) -> tuple[str, ...]:
        return tuple(self._labels)

    def add(self, pages: Iterable[Evidence], *, opened: bool = False) -> list[str]:
        labels = []
        for page in pages:
            labels.append(self._labels.setdefault(page.page_id, f"S{len(self._labels) + 1}"))
            self._pages[labels[-1]] = page
        self._opened.update(labels if opened else ())
        return labels

    def find(self, reference: str) -> Evidence | None:
        """By its label, however it is bracketed, or by its address."""
        label = re.fullmatch(r"\W*s?(\d{1,4})\W*", reference, re.I)
        same_address = (page for page in self._pages.values() if page.url == reference)
        return self._pages.get(f"S{label[1]}") if label else next(same_address, None)

    def shown(self, focus: str, first: Iterable[str] = ()) -> str:
        """A line for each page. If not all fit, those opened and those in `first` do."""
        order = dict.fromkeys([*sorted(self._opened), *first, *self._pages])
        fitting = list(order)[: self._room // _SHORTEST_EXCERPT]
        shares = {label: _OPENED_SHARE if label in self._opened else 1 for label in fitting}
        room, texts = self._room, {}
        # Short pages go first, and leave what they do not need to the long ones.
        for label in sorted(fitting, key=lambda label: len(self._pages[label].text)):
            length = room * shares[label] // sum(shares.values())
            texts[label] = excerpt(self._pages[label].text, focus, length)
            room -= len(texts[label])
            del shares[label]
        return "\n".join(self._line(label, texts[label]) for label in self._pages if label in texts)

    def claim(self, stated: Stated, by: str) -> Claim:
        page, quote = self.find(stated.text("source")), stated.text("quote")
        stances = {"for": "for", "against": "against"}
        return Claim.model_validate(
            {
                "text": stated.text("claim"),
                "quote": quote,
                "page_id": page and page.page_id,
                "verified": page is not None and is_quoted(quote, f"{page.title}\n{page.text}"),
                "by": by,
                "stance": stances.get(stated.word("stance"), "context"),
                "quality": stated.chance("quality"),
                "group": stated.text("origin"),
            }
        )

    def cited(self, claim: Claim) -> dict[str, object]:
        """A claim as a model is shown it."""
        facts = {
            "source": self._labels.get(claim.page_id or ""),
            "claim": claim.text,
            "quote": claim.quote,
            "stance": claim.stance != "context" and claim.stance,
            "quality": claim.quality,
            "origin": claim.group,
            "warning": not claim.verified and "the quote is not in the source",
        }
        return {key: value for key, value in facts.items() if value}

    def _line(self, label: str, text: str) -> str:
        page = self._pages[label]
        day = page.dated.date() if page.dated else "unknown"
        return as_json(
            {"source": label, "date": day, "title": page.title, "url": page.url[:200], "text": text}
        )
