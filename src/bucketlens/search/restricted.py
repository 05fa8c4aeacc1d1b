"""Solve a network over some of its values, by bucket elimination or a short AOBB."""

from bucketlens.minibucket.elimination import build_tables
from bucketlens.minibucket.plan import plan_by_entry_limit
from bucketlens.model.network import Network
from bucketlens.model.substitution import apply_substitution, create_value_filter
from bucketlens.ordering.min_fill import OrderingFinder
from bucketlens.ordering.pseudo_tree import build_induced_tree
from bucketlens.runtime.arrays import Ints, Mask
from bucketlens.runtime.budget import Budget
from bucketlens.search.depth_first import DepthFirstSearch
from bucketlens.search.options import SearchOptions

_OPTIONS = SearchOptions(cache_bytes=4 << 20)
_ROWS_PER_ENTRY = 16


def solve_restricted(
    network: Network,
    is_allowed: Mask,
    limit: float,
    min_improvement: float,
    max_entries: int,
    seed: int,
    budget: Budget,
) -> tuple[Ints | None, bool]:
    """Return a solution below `limit`, or None, and whether the search was complete.

    Only `is_allowed` values of `network` are used. Messages have at most `max_entries` entries, and
    search gets about as much work as computing them.
    """
    value_filter = create_value_filter(network.domains, is_allowed)
    subproblem = apply_substitution(network, value_filter)
    finder = OrderingFinder(subproblem, "weighted-min-fill", seed)
    finder.improve(1, budget=budget)
    tree = build_induced_tree(subproblem, finder.ordering)
    engine = DepthFirstSearch(
        build_tables(subproblem, plan_by_entry_limit(subproblem, tree, max_entries), budget=budget),
        _OPTIONS,
        min_improvement,
    )
    for _ in range(4):
        if not engine.is_finished:
            engine.advance(len(tree) + _ROWS_PER_ENTRY * max_entries // 4, 2**62, limit)
    values = engine.extract_solution(limit)
    if values is None:
        return None, engine.is_finished
    return value_filter.restore(
        tree.to_assignment(values, len(subproblem.domains))
    ), engine.is_finished
