import math

import numpy as np
import pytest
from core.oracles import compute_joint_costs, compute_optimum, create_random_model, seeds
from hypothesis import given, settings
from numpy.testing import assert_allclose

from bucketlens.model.reduction import Reduction
from bucketlens.search.edac.shifting import CostShifting
from bucketlens.simplify import pipeline

REDUCTIONS = [
    pipeline.make_consistent,
    pipeline.drop_ignored_variables,
    pipeline.drop_dominated,
    pipeline.merge_tables,
    pipeline.eliminate_low_degree,
    pipeline.eliminate_functional,
    pipeline.simplify_further,
]


@pytest.mark.parametrize("reduce", REDUCTIONS)
def test_a_reduction_keeps_the_optimum_and_each_cost(reduce):
    changed_count = 0
    for seed in range(400):
        model, rng = create_random_model(seed), np.random.default_rng(seed)
        reduction = reduce(Reduction.from_model(model))
        costs = compute_joint_costs(reduction.model)
        assert costs.min() == pytest.approx(compute_optimum(model), abs=1e-9)
        feasible = np.argwhere(costs < math.inf)
        for assignment in feasible[rng.permutation(len(feasible))[:5]]:
            assignment = np.ascontiguousarray(assignment)
            assert model.score(reduction.restore(assignment)) == pytest.approx(
                costs[tuple(assignment)], abs=1e-9
            )
            assert reduction.project(reduction.restore(assignment)).tolist() == assignment.tolist()
        changed_count += len(reduction.network.costs) != len(model.conditioned.costs)
    assert changed_count >= 20


@settings(max_examples=300)
@given(seeds)
def test_shifting_keeps_every_cost_and_bounds_every_value(seed):
    reduction = Reduction.from_model(create_random_model(seed))
    costs, shifting = compute_joint_costs(reduction.model), CostShifting(reduction.network)
    shifting.sweep(1 + seed % 5)
    assert shifting.bound <= costs.min() + 1e-9
    if shifting.bound < math.inf:
        shifted = reduction.append_step(shifting.to_network())
        assert_allclose(compute_joint_costs(shifted.model), costs, atol=1e-9)
        minima = [c.min() for axis in range(costs.ndim) for c in np.moveaxis(costs, axis, 0)]
        assert (shifting.compute_value_bounds() <= np.array(minima) + 1e-9).all()
