"""`Oddsmith.lab`: calibration."""

from typing import TYPE_CHECKING

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.lab.calibration.results import Candidate, Candidates, Draft, Fitted, Guards


class LabCalibration:
    _settings: Settings
    _ledger: Ledger

    def calibrate(self, forecaster: str) -> "Fitted":
        """Fit a Platt candidate, test it on later forecasts, and file it. It stays inactive."""
        from oddsmith.lab.calibration.fitting import calibrate

        return calibrate(self._ledger, forecaster)

    def candidates(self) -> "Candidates":
        """Every Platt candidate and proposed guard, with its impact since promotion."""
        from oddsmith.lab.calibration.register import candidates

        return candidates(self._ledger)

    def promote_candidate(
        self, candidate_id: str, *, note: str = "", reviewer: str | None = None
    ) -> "Candidate":
        """Calibrate this forecaster version's later answers. Refused unless it has passed."""
        from oddsmith.lab.calibration.register import promote

        return promote(self._ledger, candidate_id, note, reviewer)

    def roll_back(
        self, candidate_id: str, *, note: str = "", reviewer: str | None = None
    ) -> "Candidate":
        """Stop applying a candidate. What it has made stays on record."""
        from oddsmith.lab.calibration.register import roll_back

        return roll_back(self._ledger, candidate_id, note, reviewer)

    def guards(self) -> "Guards":
        """The guards that mismatched buckets draft, and the default plan."""
        from oddsmith.lab.calibration.guards import guards

        return guards(self._ledger)

    def review_guard(
        self,
        draft_id: str,
        status: str = "reviewed",
        *,
        note: str = "",
        reviewer: str | None = None,
    ) -> "Draft":
        """`status` is open, deferred or reviewed."""
        from oddsmith.lab.calibration.guards import review

        return review(self._ledger, draft_id, status, note, reviewer)

    def propose_guard(self, draft_id: str) -> "Candidate":
        """Freeze a reviewed draft as a candidate."""
        from oddsmith.lab.calibration.guards import propose

        return propose(self._ledger, draft_id)

    def replay_guard(self, candidate_id: str, *, holdout: bool = False) -> "Candidate":
        """Try a guard on the forecasts that drafted it, or on those that have resolved since."""
        from oddsmith.lab.calibration.guards import replay

        return replay(self._ledger, candidate_id, holdout=holdout)
