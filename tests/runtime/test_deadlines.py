"""Each long kernel stops at the deadline. Overruns are timed in benchmarks/time_limits.py."""

import numba
import numpy as np
import pytest
from core.oracles import build_heuristic, create_random_grid

from bucketlens.exceptions import StoppedError
from bucketlens.minibucket.elimination import eliminate
from bucketlens.minibucket.plan import plan_partition
from bucketlens.ordering.min_fill import find_ordering
from bucketlens.runtime import deadlines
from bucketlens.runtime.budget import Budget
from bucketlens.runtime.threads import is_stopped
from bucketlens.search.edac.shifting import CostShifting
from bucketlens.simplify.consistency import find_supported_values
from bucketlens.simplify.dominance import find_undominated_values
from bucketlens.simplify.scopes import merge_nested_tables, remove_ignored_variables
from bucketlens.solver.solve import solve

STEPS = {
    "ordering": lambda model, plan: find_ordering(model),
    "partition": lambda model, plan: plan_partition(model, plan.tree, 2),
    "elimination": eliminate,
    "conditioning": lambda model, plan: model.observe({0: 0}).conditioned,
    "consistency": lambda model, plan: find_supported_values(model.network),
    "dominance": lambda model, plan: find_undominated_values(model.network),
    "ignored variables": lambda model, plan: remove_ignored_variables(model.network),
    "merging": lambda model, plan: merge_nested_tables(model.network),
    "shifting": lambda model, plan: CostShifting(model.network).sweep(2),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_step_after_the_deadline_raises(step):
    model = create_random_grid(0, 6)
    plan = build_heuristic(model, 2).plan
    with deadlines._STOP_FLAG.set(np.ones(1, np.int64)), pytest.raises(StoppedError):
        STEPS[step](model, plan)
    STEPS[step](model, plan)


def test_the_deadline_stops_a_running_kernel(monkeypatch):
    monkeypatch.setattr(deadlines, "compile_kernel", numba.njit(nogil=True))

    @deadlines.compile_cancellable
    def wait_for_flag(stop_flag):
        while not is_stopped(stop_flag):
            pass

    with deadlines.enforce_deadline(Budget(0.01)), pytest.raises(StoppedError):
        wait_for_flag()


@pytest.mark.parametrize("algorithm", ["auto", "aobb", "best-first", "edac"])
def test_a_cancelled_step_is_a_timeout_with_a_valid_bound(algorithm):
    model = create_random_grid(0, 6, infinite_fraction=0)
    optimum = solve(model).cost
    with deadlines._STOP_FLAG.set(np.ones(1, np.int64)):
        result = solve(model, algorithm=algorithm)
    assert result.status == "timeout"
    assert result.lower_bound <= optimum
