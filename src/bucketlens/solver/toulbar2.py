"""toulbar2 as a baseline, through the optional `pytoulbar2`. Its solutions are rescored here."""

import math
import re
import tempfile
import time
from dataclasses import replace
from typing import Any

import numpy as np
import pytoulbar2

from bucketlens.exceptions import LimitError
from bucketlens.model.model import Model
from bucketlens.model.reduction import Reduction
from bucketlens.model.window import CostWindow
from bucketlens.runtime.budget import Budget
from bucketlens.runtime.descriptors import redirect_descriptor
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.result import Result

_MAX_TOTAL_BITS = 52  # pytoulbar2 passes costs as float64
_TOLERANCE = 1e-9  # relative, as for our own proofs
_PROOF = re.compile(r"^(?:Optimum: |No solution in )", re.MULTILINE)
_PROGRESS = re.compile(
    r"^(?:New solution: (?P<cost>\d+)|Optimality gap: \[(?P<bound>\d+),).*?"
    r"(?P<nodes>\d+) nodes,.*?(?P<seconds>[\d.]+) seconds",
    re.MULTILINE,
)


class _ReplayedBudget(Budget):
    """A clock that is set to the times in toulbar2's log."""

    now = 0.0

    @property
    def elapsed(self) -> float:
        return self.now


def solve_with_toulbar2(model: Model, time_limit: float, seed: int = 0) -> Result:
    """Run toulbar2 with its default options for `time_limit` CPU seconds, once in a process.

    Costs are scaled to integers and rounded down, so its bounds hold for `model`. Raises
    `LimitError` if that rounding is too coarse for its proof to be one for `model`.
    """
    clock = _ReplayedBudget()
    incumbent = Incumbent(model, clock, can_narrow=False)
    try:
        is_complete = incumbent.is_proved or _run_solver(incumbent, clock, time_limit, seed)
    except pytoulbar2.tb2.Contradiction:  # propagation refuted the problem as it was built
        incumbent.update_bound(math.inf)
        is_complete = True
    result = incumbent.finalize()
    if is_complete and result.status == "timeout":
        raise LimitError(f"{model.name}: toulbar2's integer costs cannot represent this model")
    return replace(result, seconds=result.seconds | {"search": clock.now})


def _run_solver(incumbent: Incumbent, clock: _ReplayedBudget, time_limit: float, seed: int) -> bool:
    """Give `incumbent` toulbar2's solutions and bounds, and return whether its search finished."""
    window, reduction = incumbent.window, Reduction.from_model(incumbent.model)
    solver, unit = _create_solver(window, seed)
    with tempfile.TemporaryFile("w+") as log:
        with redirect_descriptor(1, log):  # only its log has the times of its solutions
            start_time = time.process_time()
            solver.Solve(timeLimit=math.ceil(time_limit))  # whole seconds only
            seconds = time.process_time() - start_time
        log.seek(0)
        text = log.read()
    solutions = {cost: np.array(values, np.int64) for cost, values in solver.GetSolutions()}
    # Its clock started before the problem was built, so the last time in the log gives the offset.
    offset = max(map(float, re.findall(r"and ([\d.]+) seconds", text)), default=seconds) - seconds
    for event in _PROGRESS.finditer(text):
        clock.now = min(max(0, float(event["seconds"]) - offset), seconds)
        if clock.now > time_limit:
            break
        incumbent.counters["nodes"] = int(event["nodes"])
        if event["cost"]:
            incumbent.submit_solution(reduction.restore(solutions[float(event["cost"])]))
        else:
            incumbent.update_bound(window.floor + unit * int(event["bound"]))
    clock.now = min(seconds, time_limit)
    # The log is empty if propagation refuted the problem before the search began.
    if seconds > time_limit or (text and not _PROOF.search(text)):
        return False
    incumbent.counters["nodes"] = solver.GetNbNodes()
    bound = window.floor + unit * min(solutions, default=math.inf)
    is_tight = bound >= incumbent.limit - _TOLERANCE * max(1, abs(bound))
    incumbent.update_bound(math.inf if is_tight else bound)
    return True


def _create_solver(window: CostWindow, seed: int) -> tuple[Any, float]:
    """Return the problem of `window`, less its floor, and the cost of one integer unit."""
    domains, scope_start, scopes, cost_start, costs = window.network
    exponent = math.frexp(2 * window.scale.magnitude)[1] - _MAX_TOTAL_BITS
    unit = 1.0 if window.is_exact and exponent <= 0 else 2.0**exponent
    solver = pytoulbar2.CFN(seed=seed % 2**31, verbose=0)
    for variable, size in enumerate(domains.tolist()):
        solver.AddVariable(f"x{variable}", range(size))
    for scope, table in zip(
        np.split(scopes, scope_start[1:-1]), np.split(costs, cost_start[1:-1]), strict=True
    ):
        if scope.size:
            solver.AddFunction(scope.tolist(), np.floor((table - table.min()) / unit).tolist())
    return solver, unit
