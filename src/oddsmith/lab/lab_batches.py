"""`Oddsmith.lab`: batches and exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from oddsmith.ledger import Ledger
from oddsmith.runs.results import Watcher
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.lab.batches.folder import Manifest
    from oddsmith.lab.batches.health import Batches, Health
    from oddsmith.lab.batches.phases import BatchResolved
    from oddsmith.lab.batches.report import BatchReport
    from oddsmith.lab.batches.steps import Batch
    from oddsmith.lab.lab import Lab
    from oddsmith.lab.out.exporting import Exported


class LabBatches:
    _settings: Settings
    _ledger: Ledger

    def batch_run(
        self,
        input: str | Path,
        forecasters: str | Sequence[str] = (),
        *,
        batch_id: str | None = None,
        cases: str | Sequence[str] = (),
        out_dir: str | Path | None = None,
        execute: bool = False,
        max_cost: float | None = None,
        watch: Watcher | None = None,
    ) -> "Manifest":
        """Plan the forecasts of a file's cases, or make them. The batch is named after the file."""
        from oddsmith.lab.batches import phases, steps

        batch = steps.batch_named(self._ledger, Path(input).stem if batch_id is None else batch_id)
        return phases.forecast(
            self._settings,
            self._ledger,
            batch,
            self._batch_folder(batch, out_dir),
            Path(input),
            only=_several(cases),
            forecasters=_several(forecasters),
            execute=execute,
            max_cost=max_cost,
            watch=watch,
        )

    def batch_resolve(
        self,
        batch_id: str,
        input: str | Path,
        *,
        cases: str | Sequence[str] = (),
        out_dir: str | Path | None = None,
        execute: bool = False,
    ) -> "BatchResolved":
        """Check a file of the batch's outcomes, and with `execute` record all of them or none."""
        from oddsmith.lab.batches import phases, steps

        batch = steps.begun_batch(self._ledger, batch_id)
        folder = self._batch_folder(batch, out_dir)
        return phases.resolve(self._ledger, batch, folder, Path(input), _several(cases), execute)

    def batch_report(self, batch_id: str, *, out_dir: str | Path | None = None) -> "BatchReport":
        """Write its scores, backlog and health, and bring each case's files up to date."""
        from oddsmith.lab.batches import report, steps

        batch = steps.begun_batch(self._ledger, batch_id)
        folder = self._batch_folder(batch, out_dir)
        return report.report(self._ledger, batch, folder, self._whole.attention().items)

    def batch_health(self, batch_id: str) -> "Health":
        from oddsmith.lab.batches import health, steps

        batch = steps.begun_batch(self._ledger, batch_id)
        return health.health_of(self._ledger, batch, self._whole.attention().items)

    def batches(self) -> "Batches":
        """Every batch that has been executed, with its health."""
        from oddsmith.lab.batches import health, steps

        begun = sorted(steps.every_batch(self._ledger), key=lambda b: b.steps[-1].at, reverse=True)
        queue = self._whole.attention().items if begun else []
        return health.Batches(batches=[health.health_of(self._ledger, b, queue) for b in begun])

    def export(
        self, path: str | Path, format: str | None = None, *, force: bool = False
    ) -> "Exported":
        """A .duckdb file, a .zip archive, or a folder in the format csv, parquet or traces."""
        from oddsmith.lab.out.exporting import export

        return export(self._whole, self._ledger, Path(path), format, force)

    def metrics(self) -> str:
        """What `/metrics` serves, in Prometheus's text format."""
        from oddsmith.lab.out.metrics import metrics

        return metrics(self._whole, self._ledger)

    @property
    def _whole(self) -> "Lab":
        return cast("Lab", self)

    def _batch_folder(self, batch: "Batch", out_dir: str | Path | None) -> Path:
        from oddsmith.lab.batches.folder import folder_of

        return folder_of(self._settings.home, batch, Path(out_dir) if out_dir else None)


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
