"""How `auto` divides its time between the tables with AOBB, and cost shifting with EDAC."""

import math
from typing import NamedTuple

FIRST_RATIO, _MIN_RATIO, _MAX_RATIO = 0.3, 0.06, 8.0  # of EDAC's time to that of the tables
_STEP = 3.0
# AOBB's predicted time is held to this range, in rounds of the tables. It has just failed in one
# round, and the predictions of a distant proof are unreliable.
_MIN_ROUNDS, _MAX_ROUNDS = 2.5, 30
_OPTIMISM = 4.0  # of AOBB's predictions, beside EDAC's
# The share of the gap that the tables must close rises as exact ones outgrow this log2 size.
_MIN_SHARE, _MAX_SHARE, _NARROW_LOG_SIZE = 0.02, 0.5, 42


class Progress(NamedTuple):
    """Gains and `gap` are measured from the bound of cost shifting, where both searches start."""

    gap: float
    table_gain: float
    table_seconds: float  # in the last round
    proof_seconds: float  # of AOBB, as predicted; 0 before any probe
    log_exact_size: float
    edac_gain: float
    edac_seconds: float  # in all

    @property
    def are_tables_weak(self) -> bool:
        gap = self.gap if self.gap < math.inf else 2 * self.table_gain  # without a solution
        share = 1 - _NARROW_LOG_SIZE / max(self.log_exact_size, 1)
        return self.table_gain < max(self.edac_gain, gap * min(max(share, _MIN_SHARE), _MAX_SHARE))

    @property
    def is_edac_nearer(self) -> bool:
        """Whether EDAC may finish first, if its gain grows as the square root of its time."""
        rounds = min(max(self.proof_seconds / self.table_seconds, _MIN_ROUNDS), _MAX_ROUNDS)
        seconds = _OPTIMISM * rounds * self.table_seconds
        return self.edac_seconds * self.gap * self.gap < seconds * self.edac_gain * self.edac_gain


def update_ratio(ratio: float, progress: Progress) -> float:
    """Return the next ratio. It moves in steps, so that one wrong prediction costs little."""
    factor = _STEP if progress.are_tables_weak or progress.is_edac_nearer else 1 / _STEP
    return min(max(ratio * factor, _MIN_RATIO), _MAX_RATIO)
