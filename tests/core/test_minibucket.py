import math
from unittest.mock import patch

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

from bucketlens.exceptions import LimitError
from bucketlens.minibucket import schedule
from bucketlens.minibucket.elimination import build_tables
from bucketlens.model.model import Model


@settings(max_examples=300)
@given(seeds, st.integers(1, 4), st.booleans())
def test_partition_and_bound_equal_the_definition(seed, ibound, matching):
    model = create_random_model(seed)
    heuristic = build_heuristic(model, ibound, matching, seed)
    naive = NaiveMBE(model, heuristic.plan.tree, ibound, matching)
    for node, scopes in naive.scopes.items():
        assert [set(scope) for scope in heuristic.plan.get_mini_bucket_scopes(node)] == scopes
        assert heuristic.plan.pseudo_width[node] == len(set.union(*scopes))
    assert heuristic.lower_bound == pytest.approx(naive.bound, abs=1e-9)
    assert heuristic.lower_bound <= compute_optimum(model) + 1e-9


@given(seeds)
def test_exact_once_the_ibound_reaches_the_width(seed):
    model = create_random_model(seed)
    width = build_heuristic(model, 1, seed=seed).plan.tree.width
    heuristic = build_heuristic(model, max(width, 1), seed=seed)
    assert heuristic.plan.is_exact
    assert heuristic.lower_bound == pytest.approx(compute_optimum(model), abs=1e-9)


@pytest.mark.parametrize("is_scheduled", [False, True])
@pytest.mark.parametrize(("side", "domain_size", "ibound"), [(22, 2, 13), (10, 5, 5)])
def test_tables_do_not_depend_on_threads(side, domain_size, ibound, is_scheduled, monkeypatch):
    monkeypatch.setattr(schedule, "_MAX_CRITICAL_PATH_RATIO", math.inf if is_scheduled else 0)
    model = create_random_grid(1, side, domain_size)
    serial, parallel = (build_heuristic(model, ibound, threads=threads) for threads in (1, 3))
    assert not serial.plan.is_exact
    assert bool(len(schedule.schedule_buckets(serial.plan, 3).nodes)) == is_scheduled
    assert np.array_equal(serial.tables, parallel.tables)


@given(seeds, st.integers(1, 4), st.booleans())
def test_scheduled_tables_do_not_depend_on_uninitialised_memory(seed, ibound, matching):
    def allocate_poisoned(size, dtype=float):
        return np.full(size, math.nan if dtype is float else -1, dtype)

    model = create_random_model(seed)
    serial = build_heuristic(model, ibound, matching, seed)
    with (
        patch("numpy.empty", allocate_poisoned),
        patch.object(schedule, "_MAX_CRITICAL_PATH_RATIO", math.inf),
    ):
        parallel = build_tables(model.conditioned, serial.plan, matching, threads=2)
    assert np.array_equal(serial.tables, parallel.tables)


@given(seeds)
def test_the_scale_of_costs_equals_the_definition(seed):
    model = create_random_model(seed)
    sizes = [abs(costs[np.isfinite(costs)]) for _, costs in model.tables()]
    magnitude, _, is_whole = model.cost_scale
    assert magnitude == pytest.approx(sum(size.max(initial=0) for size in sizes))
    assert is_whole == all((size % 1 == 0).all() for size in sizes)


def test_oversized_tables_are_rejected_before_allocation():
    pairs = [((a, b), np.zeros((81, 81))) for a in range(14) for b in range(a)]
    with pytest.raises(LimitError, match=r"needs .* GiB"):
        build_heuristic(Model.from_costs([81] * 14, pairs), 12)
