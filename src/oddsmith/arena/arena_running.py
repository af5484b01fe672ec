"""`Oddsmith.arena`: running it."""

from typing import TYPE_CHECKING, cast

from oddsmith.arena.running.timetable import job_named
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.arena.running.admin import Admin
    from oddsmith.arena.running.results import BackedUp, Decided, Ran, Reviewed, Started
    from oddsmith.arena.running.status import Status


class ArenaRunning:
    _settings: Settings
    _ledger: Ledger

    def run_job(self, name: str, *, force: bool = False, execute: bool = False) -> "Ran":
        """Any of the seven that follow, by the name of its command."""
        from oddsmith.arena.running.jobs import Jobs

        return Jobs(self._settings, self._ledger).run(job_named(name), force=force, execute=execute)

    def sync_markets(self) -> "Ran":
        """Refresh the top markets, and those that are held, overdue or long unseen."""
        return self.run_job("sync-markets")

    def start_cohort(self, *, force: bool = False) -> "Started":
        """This week's cohort. Without `force`, it starts only in the first hour of Sunday."""
        return cast("Started", self.run_job("start-cohort", force=force))

    def run_decisions(self, *, execute: bool = False, force: bool = False) -> "Decided":
        """Start the cohort if it is due, and let agents decide. Without `execute`, only a plan."""
        return cast("Decided", self.run_job("run-decisions", force=force, execute=execute))

    def check_resolutions(self) -> "Ran":
        """Settle the held markets that have resolved."""
        return self.run_job("check-resolutions")

    def take_snapshots(self) -> "Ran":
        """Record the price of all that is held."""
        return self.run_job("take-snapshots")

    def check_model_lineup(self) -> "Reviewed":
        """Look for newer releases in OpenRouter's catalog. Nothing changes without approval."""
        return cast("Reviewed", self.run_job("check-model-lineup"))

    def backup(self) -> "BackedUp":
        return cast("BackedUp", self.run_job("backup"))

    def status(self) -> "Status":
        from oddsmith.arena.running.status import status

        return status(self._settings, self._ledger)

    @property
    def admin(self) -> "Admin":
        """Lineups, costs, the log, exports, archiving and cancelling."""
        from oddsmith.arena.running.admin import Admin

        return Admin(self._settings, self._ledger)
