"""`bench fetch`: published files from a folder or the datasets repository, onto the ledger."""

from pathlib import Path

from filelock import FileLock

from oddsmith.bench.files.loading import Fetched, Loader, files_in
from oddsmith.bench.files.mirror import Mirror
from oddsmith.core.errors import BadInput, OddsmithError
from oddsmith.core.notation import counted
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

_MOST_NAMED = 10


def fetch(settings: Settings, ledger: Ledger, folder: Path | None, force: bool) -> Fetched:
    mirror = Mirror(settings)
    with FileLock(settings.home / "forecastbench.lock"):  # a second fetch waits, then adds nothing
        files = files_in(folder) if folder else mirror.refresh()
        loader = Loader(ledger, is_latest=not folder, force=force)
        fetched = loader.load(files).model_copy(update={"downloaded": mirror.downloaded})
    if not (problems := mirror.problems + loader.problems):
        return fetched
    lines = problems[:_MOST_NAMED]
    if more := len(problems) - len(lines):
        lines.append(f"There are {more:,} more such faults.")
    good = counted(len(files) - len(loader.problems), "good file")
    lines.append(f"A bad file replaces nothing. Read {good}.")
    details = fetched.model_dump(mode="json") | {"problems": problems}
    raise (BadInput if folder else OddsmithError)("\n".join(lines), details)
