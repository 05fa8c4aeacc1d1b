import math
from dataclasses import replace

import numpy as np
import pytest
from core.medium_cases import check_result, create_medium_case
from core.oracles import (
    build_heuristic,
    compute_optimum,
    create_random_grid,
    create_random_model,
    seeds,
)
from hypothesis import given, settings

from bucketlens.model.model import Model
from bucketlens.model.reduction import Reduction
from bucketlens.runtime.budget import Budget
from bucketlens.search.incumbent import Incumbent
from bucketlens.solver import auto, auto_propagation, local_search
from bucketlens.solver.auto_shares import Progress, update_ratio
from bucketlens.solver.local_search import LocalSearch
from bucketlens.solver.solve import solve


@settings(max_examples=500)
@given(seeds)
def test_auto_equals_brute_force(seed):
    model = create_random_model(seed)
    if seed % 5 == 0:
        model = replace(model, bound=float(seed % 7))
    ordering = np.arange(model.variable_count) if seed % 7 == 0 else None
    result = solve(model, seed=seed, ibound=[None, 1, 2][seed % 3], ordering=ordering)
    if (expected_cost := compute_optimum(model)) == math.inf:
        assert (result.status, result.assignment) == ("infeasible", None)
    else:
        assert result.status == "optimal"
        assert (
            model.score(result.assignment) == result.cost == pytest.approx(expected_cost, abs=1e-8)
        )


@pytest.mark.parametrize("seed", range(30))
def test_auto_equals_toulbar2(seed, monkeypatch):
    monkeypatch.setattr(auto, "_FIRST_ROUND_SECONDS", 1e-5)  # many rounds, as on a hard model
    model, expected_cost = create_medium_case(seed)
    result = solve(model, threads=1 + seed % 3 // 2, memory="1M" if seed % 4 == 0 else None)
    check_result(model, result, expected_cost)


def test_local_search_reaches_the_optimum():
    model = create_random_grid(0, 12, 3, infinite_fraction=0.05)
    expected_cost = build_heuristic(model, 20).lower_bound
    incumbent = Incumbent(model, Budget())
    costs = []

    def should_stop():
        costs.append(incumbent.cost)
        return incumbent.cost < expected_cost + 1e-9 or len(costs) > 3000

    LocalSearch(Reduction.from_model(model), incumbent, 0).run(should_stop)
    assert incumbent.cost == pytest.approx(expected_cost)


@pytest.mark.parametrize("threads", [1, 2])
def test_intractable_model_gets_both_bounds(threads):
    model = create_random_grid(1, 60, 4, infinite_fraction=0)
    budget = Budget()

    def set_interrupted(result):
        budget.interrupted = result.nodes > 50_000

    solve(create_random_model(0))
    result = solve(model, threads=threads, budget=budget, on_progress=set_interrupted)
    assert result.status == "interrupted"
    assert result.lower_bound < result.cost == model.score(result.assignment)
    immediate_result = solve(model, time_limit=0)
    assert immediate_result.status == "timeout"
    assert immediate_result.lower_bound <= result.lower_bound < immediate_result.cost


def test_a_maximising_model_keeps_its_sense():
    result = solve(Model.from_costs([2, 2], [((0, 1), [[1, 5], [2, -3]])], maximise=True))
    assert (result.cost, result.upper_bound, result.lower_bound) == (5, 5, None)
    assert result.assignment == [0, 1]


@pytest.mark.parametrize("seed", range(100, 130))
def test_auto_equals_toulbar2_when_edac_leads(seed, monkeypatch):
    monkeypatch.setattr(auto, "_FIRST_ROUND_SECONDS", 1e-5)
    monkeypatch.setattr(auto, "update_ratio", lambda *_: 8.0)
    monkeypatch.setattr(auto_propagation, "_MIN_GAIN_RATE", math.inf)
    model, expected_cost = create_medium_case(seed)
    check_result(model, solve(model, ibound=1, threads=1 + seed % 2), expected_cost)


@pytest.mark.parametrize(
    ("changes", "does_edac_gain_time"),
    [
        ({}, False),
        ({"gap": math.inf}, False),
        ({"table_gain": 0.1}, True),
        ({"log_exact_size": 120, "table_gain": 4}, True),
        ({"log_exact_size": 120, "table_gain": 6, "proof_seconds": 1e15, "edac_gain": 0.01}, False),
        ({"proof_seconds": 1000, "edac_gain": 2, "edac_seconds": 2}, True),
        ({"edac_gain": 2, "edac_seconds": 0.1}, True),
        ({"edac_gain": 2, "edac_seconds": 10}, False),
    ],
)
def test_time_goes_to_the_search_that_progresses(changes, does_edac_gain_time):
    progress = Progress(10, 5, 1, 2, 30, 0, 0.1)._replace(**changes)
    assert (update_ratio(1, progress) > 1) == does_edac_gain_time


def test_local_search_with_large_domains_reaches_the_optimum(monkeypatch):
    monkeypatch.setattr(local_search, "_MIN_EPISODE_SECONDS", 0.0)  # restarts at every chance
    model = create_random_grid(0, 5, 12)
    expected_cost, incumbent = solve(model).cost, Incumbent(model, Budget())
    costs = []
    LocalSearch(Reduction.from_model(model), incumbent, 0).run(
        lambda: costs.append(incumbent.cost) or len(costs) > 200
    )
    assert costs == sorted(costs, reverse=True)
    assert incumbent.cost == pytest.approx(expected_cost)
