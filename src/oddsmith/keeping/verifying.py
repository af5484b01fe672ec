"""All that `verify` checks: the chain, its guards, and the artifacts."""

from oddsmith.keeping import artifacts
from oddsmith.keeping.store import Store
from oddsmith.ledger import Ledger
from oddsmith.ledger.chain import Verification
from oddsmith.ledger.copying import artifacts_of
from oddsmith.ledger.guards import missing_guards


def verify(ledger: Ledger, store: Store, published: str | None) -> Verification:
    found = ledger.verify(published)
    problems, noted = list(found.problems), artifacts_of(ledger)
    if guards := missing_guards(ledger):
        problems.append(
            f"triggers that guard the records were dropped or disabled: {', '.join(guards)}. "
            "A backup restored into a new ledger has them again."
        )
    for _ in artifacts.intact(store, noted, problems):
        pass
    return found.model_copy(update={"ok": not problems, "problems": problems})
