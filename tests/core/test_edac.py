"""The search that propagates, against brute force and toulbar2."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from core.medium_cases import check_result, create_medium_case
from core.oracles import compute_optimum, create_random_grid, create_random_model, seeds
from hypothesis import given, settings

from bucketlens.exceptions import InputError
from bucketlens.model.model import Model
from bucketlens.model.reduction import Reduction
from bucketlens.ordering.min_fill import find_ordering
from bucketlens.runtime.budget import Budget
from bucketlens.search.edac import remainders, worker
from bucketlens.search.edac.remainders import RemainderSolver
from bucketlens.search.edac.search import EdacSearch
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.options import SearchOptions
from bucketlens.solver.solve import solve


@pytest.fixture(scope="module", autouse=True)
def short_dives():
    """Stop each dive at its first backtrack, so that small models have many open nodes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker, "_MIN_WORK", 1)
        patch.setattr(worker, "_MAX_WORK", 2000)
        yield


def search_unshifted(model, seed, threads=1, **options):
    """Search without the cost shifting that solves most small models; `seed` shuffles the order."""
    incumbent = Incumbent(model, Budget())
    order = find_ordering(model, tries=1)
    order = order if seed is None else np.random.default_rng(seed).permutation(order)
    for window in incumbent.iterate_windows():
        reduction = Reduction(model, window.network)
        EdacSearch(reduction, order, SearchOptions(**options), incumbent).run(threads=threads)
    return incumbent.finalize()


def check_small_model(seed):
    model = create_random_model(seed)
    if seed % 5 == 0:
        model = replace(model, bound=float(seed % 7))
    expected_cost = compute_optimum(model)
    check_result(model, search_unshifted(model, seed, 1 + seed % 3), expected_cost)
    check_result(model, solve(model, algorithm="edac", seed=seed), expected_cost)


def check_medium_model(seed):
    model, expected_cost = create_medium_case(seed)
    cache_bytes = 2000 if seed % 4 == 0 else 1 << 28  # room for only a few open nodes
    result = search_unshifted(model, seed, [1, 2, 7][seed % 3], cache_bytes=cache_bytes)
    check_result(model, result, expected_cost)
    check_result(model, solve(model, algorithm="edac", threads=1 + seed % 2), expected_cost)


@settings(max_examples=600)
@given(seeds)
def test_edac_equals_brute_force(seed):
    check_small_model(seed)


@pytest.mark.parametrize("seed", range(60))
def test_edac_equals_toulbar2(seed):
    check_medium_model(seed)


@pytest.mark.slow
def test_edac_on_thousands_of_models():
    for seed in range(1000, 4000):
        check_small_model(seed)
        check_medium_model(seed)


def create_clique(seed, size=9, domain_size=12):
    rng, shape = np.random.default_rng(seed), (domain_size, domain_size)
    pairs = itertools.combinations(range(size), 2)
    return Model.from_costs([domain_size] * size, [(pair, rng.random(shape)) for pair in pairs])


def test_one_thread_repeats_its_search():
    first, second = (solve(create_clique(0), algorithm="edac") for _ in range(2))
    assert first.nodes == second.nodes > 100
    assert first.assignment == second.assignment


def test_the_bound_rises_before_the_proof():
    model = create_clique(1)
    complete = solve(model, algorithm="edac")
    limits = [0, complete.nodes // 8, complete.nodes // 2]
    results = [solve(model, algorithm="edac", node_limit=limit) for limit in limits]
    assert [result.status for result in results] == ["timeout"] * 3
    first, second, third = (result.lower_bound for result in results)
    assert first < second < third < complete.cost


def test_a_series_parallel_model_needs_no_branching():
    rng = np.random.default_rng(0)
    pairs = [(v, v + 1) for v in range(299)] + [(v, v + 2) for v in range(298)]
    model = Model.from_costs([5] * 300, [(pair, rng.random((5, 5))) for pair in pairs])
    result = search_unshifted(model, 0)
    assert result.nodes == 0
    check_result(model, result, solve(model, algorithm="aobb", ibound=3).cost)


def test_a_table_too_large_to_propagate_still_counts():
    costs = np.random.default_rng(0).random([2] * 15)
    model = Model.from_costs([2] * 15, [(range(15), costs), ((0, 14), [[0, 0.01], [0.02, 0]])])
    check_result(model, solve(model, algorithm="edac"), compute_optimum(model))


def test_a_search_outgrows_its_trail(monkeypatch):
    create_state, grow_trail, grown = worker.create_state, worker.grow_trail, []

    def create_with_minimal_trail(*arguments):
        state = create_state(*arguments)
        return state._replace(trail_offsets=state.trail_offsets[: len(state.epochs)])

    monkeypatch.setattr(worker, "create_state", create_with_minimal_trail)
    monkeypatch.setattr(worker, "grow_trail", lambda state: grown.append(1) or grow_trail(state))
    model = create_clique(2, 20, 2)
    check_result(model, search_unshifted(model, 0), solve(model, algorithm="aobb").cost)
    assert grown


@pytest.mark.parametrize("option", [{"lookahead": 2}, {"record_visits": True}])
def test_options_of_mini_buckets_are_refused(option):
    with pytest.raises(InputError, match="edac has no mini-buckets"):
        solve(create_random_grid(0, 3), algorithm="edac", **option)


def test_a_model_with_a_forbidden_table_is_infeasible():
    model = Model.from_costs([2, 2], [((0, 1), np.full((2, 2), math.inf))])
    assert search_unshifted(model, 0).status == "infeasible"


@pytest.mark.parametrize("seed", range(4))
def test_bucket_elimination_closes_narrow_remainders(seed, monkeypatch):
    outcomes, solve_remainder = [], RemainderSolver.solve
    monkeypatch.setattr(remainders, "_FIXED_WORK", 0)
    monkeypatch.setattr(
        RemainderSolver, "solve", lambda *a: outcomes.append(solve_remainder(*a)) or outcomes[-1]
    )
    model = create_random_grid(seed, 13, 3)
    result = search_unshifted(model, None)
    check_result(model, result, solve(model, algorithm="aobb").cost)
    assert any(outcomes)
    check_result(model, search_unshifted(model, None, 3), result.cost)
