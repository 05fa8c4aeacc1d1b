import math
from dataclasses import replace
from itertools import pairwise

import numba
import numpy as np
import pytest
from core.oracles import (
    NaiveMBE,
    build_heuristic,
    compute_optimum,
    create_random_grid,
    create_random_model,
    seeds,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from bucketlens.bucket_error.evaluation import evaluate_errors
from bucketlens.model.model import Model
from bucketlens.runtime.budget import Budget
from bucketlens.search import depth_first, policy
from bucketlens.search.driver import search_model
from bucketlens.search.expansion import list_candidates
from bucketlens.search.lookahead import run_lookahead
from bucketlens.search.options import SearchOptions
from bucketlens.search.residuals import estimate_residuals, sample_residuals
from bucketlens.search.space import create_space
from bucketlens.search.subtrees import configure_lookahead, select_buckets

options = st.builds(
    lambda cutoff, **rest: SearchOptions(**cutoff, **rest),
    cutoff=st.sampled_from([{}, {"threshold": 0.2}, {"quantile": 0.5}]),
    algorithm=st.sampled_from(["aobb", "aobb", "best-first"]),
    lookahead=st.sampled_from([0, 1, 2, 3, 6, "adaptive"]),
    error=st.sampled_from(["relative", "absolute", "visited"]),
    statistic=st.sampled_from(["mean", "variance", "max"]),
    prune_subtree=st.booleans(),
    reuse=st.booleans(),
    rotate=st.booleans(),
    cache_bytes=st.sampled_from([0, 2000, 1 << 26]),
    record_visits=st.booleans(),
)


@pytest.fixture(autouse=True)
def frequent_rotation_and_adaptation(monkeypatch):
    """Shorten the rotation and adaptation periods, so that small models exercise both."""
    monkeypatch.setattr(depth_first, "_ROTATION_PERIOD", 2)
    monkeypatch.setattr(policy, "_DELAY_ROWS_PER_BUCKET", 0)
    monkeypatch.setattr(policy, "_MAX_ROW_FRACTION", 2)


def assert_valid_result(result, model, expected_cost, can_exhaust_memory=False):
    costs = [point["cost"] for point in result.trace if point["cost"] is not None]
    bounds = [point["lower_bound"] for point in result.trace if point["lower_bound"] is not None]
    assert all(a >= b for a, b in pairwise(costs))
    assert all(a <= b + 1e-9 for a, b in pairwise([*bounds, expected_cost]))
    if result.assignment is not None:
        assert model.score(result.assignment) == result.cost
    if result.status == "memory":
        assert can_exhaust_memory
    elif expected_cost == math.inf:
        assert (result.status, result.cost, result.assignment) == ("infeasible", None, None)
    else:
        assert result.status == "optimal"
        assert result.lower_bound == result.cost == pytest.approx(expected_cost, abs=1e-8)


def can_exhaust_memory(options):
    return options.algorithm == "best-first" and options.cache_bytes < 1 << 20


@settings(max_examples=1500)
@given(seeds, st.integers(1, 3), st.booleans(), options)
def test_every_search_equals_brute_force(seed, ibound, matching, options):
    model = create_random_model(seed)
    if seed % 5 == 0:
        model = replace(model, bound=float(seed % 7))
    result = search_model(
        model, build_heuristic(model, ibound, matching, seed if seed % 2 else None), options
    )
    assert_valid_result(result, model, compute_optimum(model), can_exhaust_memory(options))


@settings(max_examples=300)
@given(seeds, st.integers(1, 3), st.booleans(), options)
def test_every_search_equals_exact_elimination_on_deeper_models(seed, ibound, matching, options):
    model = create_random_grid(seed, 7, 2) if seed % 2 else create_random_grid(seed, 5, 3, 0.15)
    result = search_model(model, build_heuristic(model, ibound, matching), options)
    assert_valid_result(
        result, model, build_heuristic(model, 20).lower_bound, can_exhaust_memory(options)
    )


@numba.njit
def compute_candidate_bounds(space, node, limit):
    count = list_candidates(space, node, limit, False)[0]
    if count and space.nodes[node].horizon >= 0:
        run_lookahead(space, node, count, limit)
    return space.candidates[space.nodes[node].row_start :][:count].copy()


@pytest.mark.filterwarnings("ignore:invalid value")
@settings(max_examples=300)
@given(seeds, st.integers(1, 4), st.booleans(), st.sampled_from(["errors", "all", "some"]))
def test_lookahead_equals_the_recursion_along_a_path(seed, depth, reuse, subtree):
    model, rng = create_random_model(seed), np.random.default_rng(seed)
    heuristic = build_heuristic(model, 1, seed % 2, seed)
    tree, errors = heuristic.plan.tree, evaluate_errors(heuristic)
    naive = NaiveMBE(model, tree, 1, seed % 2)
    is_selected = {
        "errors": select_buckets(
            SearchOptions(), errors.absolute, errors.relative, errors.infinite_entries
        ),
        "all": np.ones(len(tree), bool),
        "some": rng.random(len(tree)) < 0.5,
    }[subtree]
    space = configure_lookahead(create_space(heuristic), tree, is_selected, depth, reuse)
    assignment, limit = np.zeros(model.variable_count, int), rng.choice([1.5, 4, math.inf])
    for node in range(1, len(tree) if heuristic.lower_bound < math.inf else 0):
        residuals = np.broadcast_to(
            naive.compute_heuristic(node, depth) - naive.compute_heuristic(node, 0), naive.domains
        )
        candidates = compute_candidate_bounds(space, node, limit)
        for candidate in candidates:
            assignment[tree.variable[node]] = candidate["value"]
            expected = candidate["cost"] + residuals[tuple(assignment)]
            assert candidate["bound"] <= expected + 1e-9
            if subtree != "some":
                assert min(candidate["bound"], limit) == pytest.approx(
                    min(expected, limit), abs=1e-9
                )
        if not len(unpruned := candidates[candidates["bound"] < limit]):
            break
        selected = rng.choice(unpruned)
        assignment[tree.variable[node]] = space.values[node] = selected["value"]
        space.frames["has_lookahead"][node] = selected["has_lookahead"]


def test_pruning_the_subtree_and_reuse_save_rows():
    model = create_random_grid(5, 12)
    heuristic = build_heuristic(model, 4)
    full, pruned, reused = (
        search_model(model, heuristic, SearchOptions(lookahead=3, prune_subtree=prune, reuse=reuse))
        for prune, reuse in [(False, False), (True, False), (True, True)]
    )
    assert full.cost == pruned.cost == reused.cost
    assert pruned.counters["reused"] == 0 < reused.counters["reused"]
    rows = [result.counters["lookahead_rows"] for result in (full, pruned, reused)]
    assert rows[0] > rows[1] > rows[2]


def test_visited_errors_are_among_the_buckets_errors():
    model = create_random_grid(6, 10)
    heuristic = build_heuristic(model, 3)
    errors = evaluate_errors(heuristic)
    visits = search_model(model, heuristic, SearchOptions(record_visits=True)).visits
    assert visits.absolute.max.max() > 0
    assert (visits.absolute.max <= errors.absolute.max + 1e-9).all()
    assert (visits.absolute.count + visits.infinite == visits.count)[1:].all()


def test_the_one_level_estimate_is_the_mean_residual():
    heuristic = build_heuristic(create_random_grid(7, 10, infinite_fraction=0), 3)
    estimate = estimate_residuals(heuristic, evaluate_errors(heuristic), 1, samples=0)
    assert estimate.max() > 0.1
    assert sample_residuals(heuristic, 1, samples=5000) == pytest.approx(estimate, abs=0.05)


@pytest.mark.parametrize("algorithm", ["aobb", "best-first"])
def test_a_stopped_search_has_both_bounds(algorithm):
    model = create_random_grid(8, 25, infinite_fraction=0)
    heuristic, budget = build_heuristic(model, 2), Budget()

    def set_interrupted(result):
        budget.interrupted = result.cost is not None

    limited = search_model(model, heuristic, SearchOptions(algorithm, node_limit=20_000))
    stopped = search_model(
        model, heuristic, SearchOptions(algorithm), budget=budget, on_progress=set_interrupted
    )
    assert (limited.status, stopped.status) == ("timeout", "interrupted")
    for result in (limited, stopped):
        assert heuristic.lower_bound <= result.lower_bound < result.cost
        assert model.score(result.assignment) == result.cost


def test_whole_costs_near_the_float64_precision_limit_stay_exact():
    rng = np.random.default_rng(0)
    pairs = [(a, b) for a in range(7) for b in range(a)]
    for _ in range(30):
        tables = [(pair, 2**47 + rng.integers(0, 3, (2, 2))) for pair in pairs]
        model = Model.from_costs([2] * 7, tables)
        assert search_model(model, build_heuristic(model, 2)).cost == compute_optimum(model)
