"""Random models too large to enumerate, with their optima from toulbar2."""

import math

import numpy as np
import pytest
import pytoulbar2

from bucketlens.model.model import Model

FORBIDDEN_COST = 10**7
# Variable count, largest domain, tables for each variable, and arities.
SHAPES = [
    ((25, 50), 2, (2, 3.5), [1, 2, 2, 2, 3]),
    ((25, 45), 3, (2, 3.5), [1, 2, 2, 2, 3]),
    ((20, 35), 6, (2, 3), [1, 2, 2, 2, 3]),
    ((8, 14), 20, (2, 4), [1, 2, 2, 2]),
    ((15, 25), 3, (1, 2), [2, 3, 4, 5, 7]),
    ((50, 90), 3, (1.3, 2), [2, 2, 2, 3]),
]


def create_medium_case(seed):
    """Return a model and its optimum, which is infinite if it has no solution."""
    rng = np.random.default_rng(seed)
    count_range, max_size, density_range, arities = SHAPES[rng.integers(len(SHAPES))]
    domains = rng.integers(2, max_size + 1, rng.integers(*count_range))
    infinite_fraction, tables = rng.choice([0, 0.05, 0.15]), []
    for _ in range(int(len(domains) * rng.uniform(*density_range))):
        scope = rng.permutation(len(domains))[: rng.choice(arities)]
        costs = rng.integers(0, rng.choice([3, 100]), domains[scope])
        tables.append(
            (scope.tolist(), np.where(rng.random(costs.shape) < infinite_fraction, np.inf, costs))
        )
    scale = 1 if seed % 2 else 0.37  # whole costs and others are pruned differently
    model = Model.from_costs(domains, [(scope, scale * costs) for scope, costs in tables])
    return model, scale * compute_toulbar2_optimum(domains, tables)


def compute_toulbar2_optimum(domains, tables):
    solver = pytoulbar2.CFN(FORBIDDEN_COST)
    for variable, size in enumerate(domains):
        solver.AddVariable(f"x{variable}", range(size))
    try:
        for scope, costs in tables:
            solver.AddFunction(scope, np.minimum(costs, FORBIDDEN_COST).ravel().tolist())
    except solver.Contradiction:
        return math.inf
    return solution[1] if (solution := solver.Solve()) else math.inf


def check_result(model, result, expected_cost):
    """Assert that `result` proves `expected_cost`, and never claimed a higher bound."""
    if expected_cost == math.inf:
        assert (result.status, result.assignment) == ("infeasible", None)
        return
    assert result.status == "optimal"
    assert model.score(result.assignment) == result.cost == pytest.approx(expected_cost, abs=1e-8)
    bounds = [point["lower_bound"] for point in result.trace if point["lower_bound"] is not None]
    assert max(bounds) <= expected_cost + 1e-8
