"""The toulbar2 baseline against brute force. toulbar2 keeps state, so each case is a process."""

import itertools
import math
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

from bucketlens import LimitError, Model
from bucketlens.solver.toulbar2 import solve_with_toulbar2


def solve_in_process(model, time_limit=10):
    # A fork of this process would inherit the state that other tests' toulbar2 runs left.
    context = get_context("forkserver")
    context.set_forkserver_preload([solve_with_toulbar2.__module__])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(solve_with_toulbar2, model, time_limit).result()


@pytest.mark.parametrize("seed", range(40))
def test_the_optimum_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    domains, maximise, tables = rng.integers(1, 4, 6).tolist(), seed % 3 == 0, []
    for _ in range(rng.integers(1, 10)):
        scope = rng.permutation(6)[: rng.integers(0, 6)].tolist()
        costs = rng.normal(0, 10, [domains[variable] for variable in scope])
        is_forbidden = rng.random(np.shape(costs)) < rng.choice([0, 0.1, 0.6]) * bool(scope)
        costs = np.where(is_forbidden, math.inf, np.round(costs) if seed % 2 else costs)
        tables.append((scope, -costs if maximise else costs))
    model = Model.from_costs(domains, tables, maximise=maximise).observe({0: 0})
    scores = map(model.score, itertools.product(*map(range, domains)))
    optimum = (max if maximise else min)(filter(math.isfinite, scores), default=None)
    result = solve_in_process(model)
    assert result.status == ("infeasible" if optimum is None else "optimal")
    assert result.cost == pytest.approx(optimum, abs=1e-9)
    assert optimum is None or model.score(result.assignment) == result.cost


def test_a_timeout_has_a_curve_and_no_proof():
    rng = np.random.default_rng(0)
    tables = [(rng.permutation(80)[:2], rng.random((4, 4))) for _ in range(600)]
    result = solve_in_process(model := Model.from_costs([4] * 80, tables), 1.8)
    trace = result.to_frame()
    assert (result.status, result.seconds["total"]) == ("timeout", 1.8)
    assert result.lower_bound < result.cost == model.score(result.assignment)
    assert trace["seconds"].is_monotonic_increasing and trace["lower_bound"].nunique() > 1


def test_costs_that_its_integers_cannot_hold_are_refused():
    model = Model.from_costs([2], [([0], [1e100, 0]), ([0], [8, 1e100])])
    with pytest.raises(LimitError, match="cannot represent"):
        solve_in_process(model)
