"""The split of the gap, predictions of effort, and the solutions and bounds of a stopped search."""

import json
import math

import numpy as np
import pytest
from core.oracles import (
    NaiveMBE,
    build_heuristic,
    compute_joint_costs,
    compute_optimum,
    create_random_grid,
    create_random_model,
    seeds,
)
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import bucketlens
from bucketlens.generators.pedigree import pedigree
from bucketlens.search.probes import Prober
from bucketlens.search.propagation import Propagator


@settings(max_examples=150)
@given(seeds, st.integers(1, 2), st.booleans())
def test_errors_and_regrets_equal_their_definitions(seed, ibound, matching):
    model = create_random_model(seed)
    feasible = np.argwhere(compute_joint_costs(model) < math.inf)
    assume(len(feasible) and model.variable_count)
    solution = feasible[seed % len(feasible)]
    heuristic = build_heuristic(model, ibound, matching)
    explanation, tree = bucketlens.explain_gap(model, heuristic, solution), heuristic.plan.tree
    assert explanation.gap == pytest.approx(model.score(solution) - heuristic.lower_bound, abs=1e-9)
    record = json.loads(json.dumps(explanation.to_dict(), allow_nan=False))
    parts = [bucket["error"] + bucket["regret"] for bucket in record["buckets"]]
    assert parts == sorted(parts, reverse=True)
    assert sum(parts) == pytest.approx(explanation.gap, abs=1e-9)
    assert sum(table["share"] for table in record["tables"]) == pytest.approx(sum(parts))

    naive = NaiveMBE(model, tree, ibound, matching)
    nodes = range(1, len(tree))
    assume(
        all(naive.scopes[n] == [*map(set, heuristic.plan.get_mini_bucket_scopes(n))] for n in nodes)
    )
    index = tuple(np.where(naive.domains > 1, solution, 0))

    def evaluate_sum(functions, variable=None):
        total = sum((array for _, array in functions), np.zeros(naive.domains))
        least = total if variable is None else total.min(variable, keepdims=True)
        return np.broadcast_to(least, naive.domains)[index]

    for node in nodes:
        exact = evaluate_sum(naive.get_bucket(node), tree.variable[node])
        assert explanation.error[node] == pytest.approx(
            exact - evaluate_sum(naive.sent[node]), abs=1e-8
        )
        assert explanation.regret[node] == pytest.approx(
            evaluate_sum(naive.get_bucket(node)) - exact, abs=1e-8
        )


def test_a_maximising_model_is_explained_in_its_own_sense_and_names():
    agree, differ = np.eye(2), 1 - np.eye(2)
    tables = [(["a", "b"], agree), (["b", "c"], agree), (["a", "c"], differ)]
    model = bucketlens.Model.from_costs(dict.fromkeys("abc", (0, 1)), tables, maximise=True)
    record = bucketlens.explain(model, 1, ordering=[0, 1, 2], solution=[0, 0, 1]).to_dict()
    assert [record[key] for key in ("cost", "lower_bound", "upper_bound", "gap")] == [2, None, 3, 1]
    assert record["buckets"][0]["name"] == "b"
    assert [table["scope"] for table in record["tables"]] == [["a", "b"], ["b", "c"]]
    assert bucketlens.explain(model, 1).cost == 2


def test_there_is_no_gap_without_a_feasible_solution():
    differ = np.where(np.eye(2), np.inf, 0)
    model = bucketlens.Model.from_costs([2] * 3, [(s, differ) for s in ([0, 1], [1, 2], [0, 2])])
    with pytest.raises(bucketlens.InputError, match="it has no solution"):
        bucketlens.explain(model, 1)
    with pytest.raises(bucketlens.InputError, match="the solution is infeasible"):
        bucketlens.explain(model, 1, solution=[0, 1, 0])


@settings(max_examples=200)
@given(seeds, st.integers(1, 2), st.sampled_from([10, 100, math.inf]))
def test_probes_prove_valid_bounds(seed, ibound, max_nodes):
    model = create_random_model(seed)
    optimum, prober = compute_optimum(model), Prober(build_heuristic(model, ibound), 1e-9)
    prober.run(math.inf, max_nodes, bucketlens.Budget())
    assert prober.heuristic.lower_bound <= prober.bound <= optimum + 1e-8
    assert prober.is_proved or max_nodes < math.inf
    if prober.is_proved:
        assert prober.bound == pytest.approx(optimum)


def test_estimates_are_near_the_real_node_counts():
    model = create_random_grid(1, 14, 2, 0)
    estimate = bucketlens.estimate(model, [6, 3, 40], memory="64M")
    assert [row["ibound"] for row in estimate.ibounds] == [3, 6, 40]
    assert estimate.is_optimal
    for row in estimate.ibounds:
        result = bucketlens.solve(model, algorithm="aobb", ibound=row["ibound"])
        assert row["lower_bound"] <= result.cost + 1e-9
        assert row["min_nodes"] <= row["estimated_nodes"] <= row["max_nodes"]
        assert row["estimated_nodes"] / 10 <= max(result.nodes, 1) <= row["estimated_nodes"] * 10
    fastest = min(estimate.ibounds, key=lambda row: row["total_seconds"])
    assert estimate.recommended_ibound == fastest["ibound"]


def test_no_ibound_is_recommended_if_no_proof_is_within_reach():
    estimate = bucketlens.estimate(create_random_grid(0, 50, 3, 0), [2, 30], time_limit=0.5)
    assert estimate.recommended_ibound is None
    assert [row["fits"] for row in estimate.ibounds] == [True, False]
    json.dumps(estimate.to_dict(), allow_nan=False)


def test_a_timeout_reports_a_risen_bound_and_the_work_left():
    model = create_random_grid(0, 30, 2, 0)
    options = {"ibound": 2, "ordering": bucketlens.find_ordering(model, tries=2)}
    result = bucketlens.solve(model, algorithm="aobb", time_limit=1.5, **options)
    assert result.status == "timeout"
    assert bucketlens.build_heuristic(model, **options).lower_bound + 0.5 < result.lower_bound
    assert result.gap == result.cost - result.lower_bound > 0
    assert result.remaining_nodes > result.nodes


@settings(max_examples=300)
@given(seeds)
def test_propagation_finds_a_solution_exactly_if_there_is_one(seed):
    model = create_random_model(seed)
    assume(all(table.min() < math.inf for _, table in model.tables()))
    values = Propagator(model.conditioned).find_solution(1e9)
    cost = math.inf if values is None else model.score(np.maximum(values, model.evidence))
    assert (cost < math.inf) == (compute_optimum(model) < math.inf)


def test_every_variant_starts_from_the_same_solution_and_improves_it():
    model = pedigree(couples=8, loci=10, seed=1)
    heuristic, first_costs = build_heuristic(model, 9), set()
    for depth in (0, 2):
        options = bucketlens.SearchOptions(lookahead=depth, prune_subtree=False, node_limit=300_000)
        result = bucketlens.search_model(model, heuristic, options)
        assert result.trace[0]["nodes"] == 0
        assert result.cost < result.trace[0]["cost"]
        first_costs.add(result.trace[0]["cost"])
    assert len(first_costs) == 1
