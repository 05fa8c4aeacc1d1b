"""AOBB on more threads than cores, and the pool that both searches share."""

import threading

import numba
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

from bucketlens.model.reduction import Reduction
from bucketlens.runtime.budget import Budget
from bucketlens.search import depth_first, run
from bucketlens.search.cache import allocate_cache, find_entry, store_entry
from bucketlens.search.depth_first import DepthFirstSearch
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.options import SearchOptions
from bucketlens.search.pool import TaskPool
from bucketlens.search.run import SearchRun


@pytest.fixture(scope="module")
def subproblems():
    """Split after slices of a few rows, and list the subproblems that were given away."""
    restart, stolen = DepthFirstSearch.restart, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "_MIN_SPLIT_ROWS", 0)
        patch.setattr(DepthFirstSearch, "restart", lambda s, v: stolen.append(v) or restart(s, v))
        yield stolen


def search_in_parallel(model, seed, ibound, slice_rows):
    options = SearchOptions(
        lookahead=seed % 3,
        prune_subtree=False,
        rotate=seed % 5 == 0,
        cache_bytes=1 << 8 + seed % 16,
    )
    incumbent, advance = Incumbent(model, Budget()), DepthFirstSearch.advance
    heuristic, threads = build_heuristic(model, ibound), 2 + seed % 7
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DepthFirstSearch, "advance", lambda s, _, *a: advance(s, slice_rows, *a))
        patch.setattr(depth_first, "_MIN_STOLEN_ROWS", slice_rows * 4 ** (seed % 4) // 4)
        SearchRun(Reduction.from_model(model), heuristic, options, incumbent, threads=threads).run()
    return incumbent.finalize()


def check_small_model(seed):
    model = create_random_model(seed)
    check_result(model, search_in_parallel(model, seed, 1, 2), compute_optimum(model))


def check_medium_model(seed):
    model, expected_cost = create_medium_case(seed)
    ibound = 3 if model.domains.max() > 6 else 5
    check_result(model, search_in_parallel(model, seed, ibound, 300), expected_cost)


@settings(max_examples=300)
@given(seed=seeds)
def test_parallel_aobb_equals_brute_force(subproblems, seed):
    check_small_model(seed)


def test_parallel_aobb_equals_toulbar2(subproblems):
    subproblems.clear()
    for seed in range(40):
        check_medium_model(seed)
    assert len(subproblems) > 200


@pytest.mark.parametrize("seed", range(20))
def test_split_subproblems_leave_the_cache_exact(subproblems, seed):
    model = create_random_grid(seed, 9)
    expected_cost = build_heuristic(model, 20).lower_bound
    check_result(model, search_in_parallel(model, seed, 1, 40), expected_cost)


@pytest.mark.slow
def test_parallel_aobb_on_thousands_of_models(subproblems):
    for seed in range(1000, 3000):
        check_small_model(seed)
        check_medium_model(seed)


def test_a_failure_on_one_thread_stops_the_others_and_proves_nothing():
    incumbent = Incumbent(create_random_grid(0, 3, infinite_fraction=0), Budget())
    floor, main_thread = incumbent.bound, threading.current_thread()

    def advance(task, rank):
        if threading.current_thread() is not main_thread:
            raise MemoryError
        return [(floor, task)] * 2

    with pytest.raises(MemoryError):
        TaskPool(incumbent, None, None).run(advance, 4, lambda: False)
    assert incumbent.bound == floor


@numba.njit
def write_and_find(cache, first, second, word_mask):
    """Leave the `word_mask` words of entry `second` over `first`, as a race could; find both."""
    words = cache.view(np.int64)
    store_entry(cache, 2, *second)
    second_words = words.copy()
    words[:] = 0
    store_entry(cache, 2, *first)
    for index in range(4):
        if word_mask >> index & 1:
            words[index] = second_words[index]
    return find_entry(cache, 0, first[0], first[1]), find_entry(cache, 0, second[0], second[1])


def test_a_torn_cache_entry_matches_no_key():
    first, second = (5, 3, 2.0, 7), (6, 4, 8.0, 9)
    for word_mask in range(16):
        found = write_and_find(allocate_cache(2), first, second, word_mask)
        assert found[0] == ((0, 2.0, 7) if word_mask == 0 else (-1, -np.inf, 0))
        assert found[1] == ((0, 8.0, 9) if word_mask == 15 else (-1, -np.inf, 0))
