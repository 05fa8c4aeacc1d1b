"""Local search: re-solve neighbourhoods of the incumbent, and recombine it with new solutions."""

import math
import time
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from bucketlens.model.graph import build_primal_graph
from bucketlens.model.network import compute_total_cost
from bucketlens.model.reduction import Reduction
from bucketlens.runtime.arrays import Ints, Mask, compute_offsets
from bucketlens.search.edac.shifting import CostShifting, can_shift
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.restricted import solve_restricted
from bucketlens.solver.annealing import Annealer
from bucketlens.solver.neighbourhoods import dive_restricted, grow_region

_ENTRY_LIMITS = (1 << 7, 1 << 9, 1 << 11, 1 << 13)  # per message, by level
_DIVE_WORKS = (1 << 21, 1 << 24)  # of EDAC, by level
_MIN_DIVE_DOMAIN = 8  # the mean size, from which few variables fit in a message
_MIN_EPISODE_SECONDS = 0.1
_STALL_RATIO = 2  # an episode lasts this many times as long as its last improvement took
_RETURN_RATIO = 4  # of an episode from a random start to the next, around the best solution
_SWEEP_BATCH_WORK = 1 << 21  # work between budget checks


class LocalSearch:
    def __init__(self, reduction: Reduction, incumbent: Incumbent, seed: int) -> None:
        self._reduction, self._incumbent, self._network = reduction, incumbent, reduction.network
        self._rng = np.random.default_rng(seed % 2**64)
        self._annealer = Annealer(self._network, seed)
        self._graph = build_primal_graph(self._network)
        self._free_variables = np.flatnonzero(self._network.domains > 1)
        self._value_start = compute_offsets(self._network.domains)[:-1]
        self._values, self._cost = np.zeros_like(self._value_start), math.inf
        self._last_incumbent: Ints | None = None
        self._region_sizes = [30.0] * len(_ENTRY_LIMITS)  # the largest solvable, by level
        self._sweep_count = 8.0
        # Episodes from a random start alternate with episodes around the best solution.
        self._is_exploring = False
        self._episode_seconds, self._max_episode_seconds = 0.0, _MIN_EPISODE_SECONDS
        # Values in the core, in addition to each variable's best.
        self._core_size = len(self._free_variables) / 8
        moves: list[Callable[[], None]] = [self._anneal]
        self._dive_sizes = [8.0] * len(_DIVE_WORKS)
        if can_shift(self._network):
            moves.append(self._solve_core)
            sizes = self._network.domains[self._free_variables]
            if sizes.sum() >= _MIN_DIVE_DOMAIN * len(sizes):
                moves += [
                    partial(self._dive_into_region, level) for level in range(len(_DIVE_WORKS))
                ]
        moves += [partial(self._solve_region, level) for level in range(len(_ENTRY_LIMITS))]
        # The move with the least weighted time runs next. An improving move's time is discounted.
        self._weighted_seconds = dict.fromkeys(moves, 0.0)

    @cached_property
    def _shifting(self) -> CostShifting:
        return CostShifting(self._network)

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Apply moves until there is a proof, the budget expires, or `should_stop` returns True."""
        incumbent = self._incumbent
        while len(self._free_variables) and not (
            should_stop() or incumbent.is_proved or incumbent.budget.is_exhausted
        ):
            if incumbent.assignment is not self._last_incumbent:
                self._last_incumbent = assignment = incumbent.assignment
                assert assignment is not None
                self._update_solution(self._reduction.project(assignment))
            start_time, previous_cost = time.perf_counter(), self._cost
            move = min(self._weighted_seconds, key=self._weighted_seconds.__getitem__)
            move()
            seconds = time.perf_counter() - start_time
            has_improved = self._cost < previous_cost - incumbent.min_improvement
            discount = 8 if has_improved else 3 if move == self._anneal else 1
            self._weighted_seconds[move] += seconds / discount
            self._episode_seconds += seconds
            if has_improved:
                self._max_episode_seconds = max(
                    self._max_episode_seconds, _STALL_RATIO * self._episode_seconds
                )
            if self._episode_seconds > self._max_episode_seconds:
                self._start_episode()

    def _start_episode(self) -> None:
        """Leave a local optimum for a random start, or recombine where that led with the best."""
        values, self._cost = self._values, math.inf
        self._max_episode_seconds = _MIN_EPISODE_SECONDS
        if self._is_exploring and (best := self._incumbent.assignment) is not None:
            self._max_episode_seconds = self._episode_seconds / _RETURN_RATIO
            self._update_solution(self._reduction.project(best))
            self._recombine(values, self._values)
        else:
            self._values = self._rng.integers(self._network.domains)
        self._is_exploring, self._episode_seconds = not self._is_exploring, 0.0

    def _recombine(self, first_values: Ints, second_values: Ints) -> None:
        """Solve over the union of two assignments."""
        if self._cost < math.inf and (first_values != second_values).any():
            is_allowed = np.zeros(self._network.domains.sum(), np.bool_)
            for values in (first_values, second_values):
                is_allowed[self._value_start + values] = True
            self._solve_neighbourhood(is_allowed, _ENTRY_LIMITS[1])

    def _update_solution(self, values: Ints) -> None:
        """Make `values` the current solution unless it is worse; ties cross plateaus."""
        cost = compute_total_cost(self._network, values)
        if cost <= self._cost + 1e-11 and cost < math.inf:
            self._values, self._cost = values, cost
            if cost < self._incumbent.limit:
                self._incumbent.submit_solution(self._reduction.restore(values))

    def _solve_neighbourhood(self, is_allowed: Mask, max_entries: int) -> bool:
        """Solve over the current and `is_allowed` values; return whether that completed."""
        is_allowed[self._value_start + self._values] = True
        min_improvement, seed = self._incumbent.min_improvement, int(self._rng.integers(2**62))
        values, is_complete = solve_restricted(
            self._network,
            is_allowed,
            self._cost + 1e-9,
            min_improvement,
            max_entries,
            seed,
            self._incumbent.budget,
        )
        if values is not None:
            self._update_solution(values)
        return is_complete

    def _choose_region(self, size: float) -> Mask:
        """Return the current values, and all those of about `size` connected variables."""
        rng = self._rng
        is_irregular, seed = rng.random() < 0.5, int(rng.integers(2**62))
        region = grow_region(self._graph, self._free_variables, int(size), is_irregular, seed)
        is_allowed = np.repeat(region, self._network.domains)
        is_allowed[self._value_start + self._values] = True
        return is_allowed

    def _adapt_size(self, sizes: list[float], level: int, is_complete: bool) -> None:
        size = min(max(sizes[level] * (1.1 if is_complete else 0.8), 2), len(self._free_variables))
        sizes[level:] = [size, *(max(size, other) for other in sizes[level + 1 :])]

    def _solve_region(self, level: int) -> None:
        if self._cost == math.inf:  # the fixed variables would keep any region infeasible
            return self._anneal()
        is_allowed = self._choose_region(self._region_sizes[level])
        is_complete = self._solve_neighbourhood(is_allowed, _ENTRY_LIMITS[level])
        self._adapt_size(self._region_sizes, level, is_complete)

    def _dive_into_region(self, level: int) -> None:
        if self._cost == math.inf:
            return self._anneal()
        is_allowed = self._choose_region(self._dive_sizes[level])
        limits = self._cost + 1e-9, self._incumbent.min_improvement, _DIVE_WORKS[level]
        values, is_complete = dive_restricted(self._network, is_allowed, *limits)
        if values is not None:
            self._update_solution(values)
        self._adapt_size(self._dive_sizes, level, is_complete)

    def _solve_core(self) -> None:
        """Solve over the core: the values with the lowest cost-shifting bounds."""
        shifting, rng = self._shifting, self._rng
        shifting.sweep(min(8, 1 + _SWEEP_BATCH_WORK // len(self._network.costs)))
        if shifting.bound == math.inf:
            return
        regrets = shifting.compute_value_bounds() - shifting.bound
        regrets *= np.exp(rng.normal(0, rng.uniform(0, 0.7), len(regrets)))
        is_allowed = np.zeros(len(regrets), np.bool_)
        is_allowed[np.argsort(regrets)[: len(self._value_start) + int(self._core_size)]] = True
        is_allowed[self._value_start + shifting.find_best_values()] = True
        is_complete = self._solve_neighbourhood(is_allowed, _ENTRY_LIMITS[-1])
        self._core_size = min(max(self._core_size * (1.2 if is_complete else 0.8), 2), len(regrets))

    def _anneal(self) -> None:
        """Anneal from a random temperature, then solve over the union of the old and new values."""
        annealer, rng = self._annealer, self._rng
        annealer.set_values(self._values)
        move_costs = annealer.compute_move_costs()
        low_cost, high_cost = (
            np.quantile(move_costs, [0.02, rng.uniform(0.05, 0.9)]) if len(move_costs) else (1, 1)
        )
        temperatures = np.geomspace(
            high_cost / 2, min(low_cost / 4, high_cost / 20), int(self._sweep_count)
        )
        self._sweep_count = min(
            self._sweep_count * 1.2, 8 + 2000 * self._weighted_seconds[self._anneal] ** 0.5
        )
        batch_size = 1 + _SWEEP_BATCH_WORK // annealer.sweep_work
        for start in range(0, len(temperatures), batch_size):
            if self._incumbent.budget.is_exhausted:
                return
            annealer.run_sweeps(temperatures[start : start + batch_size])
        annealer.run_sweeps(np.zeros(3))
        old_values, new_values = self._values, annealer.values
        self._update_solution(new_values)
        self._recombine(old_values, new_values)


def run_greedy_descent(reduction: Reduction, incumbent: Incumbent, values: Ints) -> None:
    """Submit to `incumbent` the solution that four greedy sweeps reach from `values`."""
    annealer = Annealer(reduction.network, 0)
    annealer.set_values(values)
    annealer.run_sweeps(np.zeros(4))
    incumbent.submit_solution(reduction.restore(annealer.values))
