"""Predict the nodes and time that AOBB needs for a proof."""

import math
from typing import NamedTuple

import numpy as np

from bucketlens.minibucket.elimination import Heuristic
from bucketlens.model.model import Model
from bucketlens.runtime.budget import Budget
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.probes import Probe, Prober

_MAX_PROBE_SECONDS = 0.85
_DETOUR_RATIO = 1.25  # unlike a probe, AOBB spends some nodes under worse solutions
_MIN_SPREAD, _SPREAD_POWER = 2.0, 0.3


class Effort(NamedTuple):
    """A prediction with its range. It is infinite where there is none."""

    estimated_nodes: float = math.inf
    min_nodes: float = math.inf
    max_nodes: float = math.inf
    estimated_seconds: float = math.inf
    min_seconds: float = math.inf
    max_seconds: float = math.inf

    def to_dict(self) -> dict[str, float | None]:
        return {k: v if v < math.inf else None for k, v in self._asdict().items()}


def estimate_effort(
    model: Model,
    heuristic: Heuristic,
    solution: list[int] | None,
    budget: Budget,
    max_seconds: float = _MAX_PROBE_SECONDS,
) -> Effort:
    """Predict AOBB's effort with `heuristic`, if `solution` is the optimum of `model`."""
    incumbent = Incumbent(model, Budget())
    if solution is not None:
        incumbent.submit_solution(np.array(solution))
    prober = Prober(heuristic, incumbent.min_improvement)
    prober.run(incumbent.limit, math.inf, budget, budget.elapsed + max_seconds)
    return predict_effort(prober, incumbent.limit)


def predict_effort(prober: Prober, limit: float) -> Effort:
    """Extrapolate the probes to `limit`. The range widens with the factor of extrapolation."""
    if (nodes := prober.predict_nodes(limit)) == math.inf:
        return Effort()
    last = prober.probes[-1] if prober.probes else Probe(0, 1, 0)
    spread = _MIN_SPREAD * (nodes / last.nodes) ** _SPREAD_POWER
    estimate = nodes * _DETOUR_RATIO
    counts = estimate, max(estimate / spread, last.nodes / _MIN_SPREAD), estimate * spread
    return Effort(*counts, *(count * last.seconds / last.nodes for count in counts))
