import itertools
import math

import numpy as np
import pytest
from core.oracles import create_random_grid, create_random_model, seeds
from hypothesis import given
from hypothesis import strategies as st

from bucketlens.exceptions import InputError
from bucketlens.model.model import Model
from bucketlens.ordering.min_fill import OrderingFinder, find_ordering
from bucketlens.ordering.pseudo_tree import pseudo_tree


def compute_induced_neighbours(model, order):
    neighbours = {v: set() for v in order}
    for scope, _ in model.tables():
        for a, b in itertools.permutations(set(scope) & set(order), 2):
            neighbours[a].add(b)
    for v in order:
        for a in neighbours[v]:
            neighbours[a] = (neighbours[a] | neighbours[v]) - {a, v}
    return neighbours


@given(seeds, st.sampled_from(["weighted-min-fill", "min-fill", "sweep"]))
def test_tree_and_cost_follow_the_induced_graph(seed, method):
    model = create_random_model(seed, 30, math.inf)
    finder = OrderingFinder(model.conditioned, method, seed)
    finder.improve(20)
    order = finder.ordering.tolist()
    neighbours, tree = compute_induced_neighbours(model, order), pseudo_tree(model, order)
    for node, variable in enumerate(tree.variable[1:], 1):
        context = tree.contexts[tree.context_start[node] : tree.context_start[node + 1]]
        assert set(tree.variable[context]) == neighbours[variable]
        assert tree.parent[node] == max(context, default=0)
        assert all(a < node < a + tree.size[a] for a in context)
    if order:
        sizes = sum(math.prod(model.domains[[v, *neighbours[v]]]) for v in order)
        assert finder.cost == pytest.approx(math.log2(1 + sizes))


def test_a_chordal_graph_gets_no_fill():
    rng = np.random.default_rng(0)
    cliques = [[0, 1, 2]]
    for v in range(3, 200):
        cliques.append([*rng.permutation(cliques[rng.integers(len(cliques))])[:2], v])
    model = Model.from_costs([2] * 200, [(scope, np.zeros((2, 2, 2))) for scope in cliques])
    assert pseudo_tree(model, find_ordering(model, tries=1)).width == 2


def test_ordering_does_not_depend_on_threads():
    model = create_random_grid(0, 14)
    serial, parallel = (find_ordering(model, tries=40, threads=threads) for threads in (1, 3))
    assert serial.tolist() == parallel.tolist()


@pytest.mark.parametrize(
    ("order", "cause"),
    [([0], "1 is missing"), ([0, 1, 1], "1 is repeated"), ([0, 2], "variable 2")],
)
def test_an_ordering_must_be_a_permutation(order, cause):
    with pytest.raises(InputError, match=cause):
        pseudo_tree(Model.from_costs([2, 2], []), order)
