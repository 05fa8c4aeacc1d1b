"""The WCSP and CFN constraints that are exactly a sum of one table per pair of their variables."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import partial

import numpy as np

from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.bounds import Bound
from bucketlens.formats.source import Source, quote_text, require_memory
from bucketlens.formats.structure import compute_cost_offsets
from bucketlens.model.limits import MAX_MODEL_ENTRIES, MAX_TABLES
from bucketlens.model.network import Network, compute_minima
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets

PairCost = Callable[[Ints, Ints], Floats]  # the cost of two values, with broadcasting

_METRICS = {
    "salldiff": ("var", "dec", "decbi"),
    "salldiffdp": ("var",),
    "salldiffkp": ("hard",),
    "walldiff": ("hard", "lin", "quad"),
}
_PAIRWISE_METRICS = ("dec", "decbi")  # the others are sums over pairs only if they are hard
# The supported keywords, with toulbar2's parameter names. `alldiff` takes a list of values.
PARAMETER_NAMES: dict[str, tuple[str, ...]] = {
    "alldiff": (),
    **dict.fromkeys(_METRICS, ("metric", "cost")),
    **dict.fromkeys((">=", ">", "<=", "<", "="), ("cst", "delta")),
    "disj": ("cstx", "csty", "penalty"),
    "sdisj": ("cstx", "csty", "xinfty", "yinfty", "costx", "costy"),
}
_COST_NAMES = ("cost", "delta", "penalty", "costx", "costy")
_TOULBAR2_INFINITY = 512409557603043100  # it writes this cost, even below a larger bound


@dataclass(frozen=True, slots=True)
class Constraint:
    """A function given by a `keyword` in `PARAMETER_NAMES`, and its unparsed `parameters`."""

    keyword: str
    parameters: Sequence[str]
    scope: Ints
    make_function_error: Callable[[str, type[InputError]], InputError]
    value_ids: Ints | None = None  # replaces the value indices of all of `scope`, concatenated

    def make_error(self, cause: str, error_type: type[InputError] = InputError) -> InputError:
        return self.make_function_error(f"the constraint {self.keyword!r}: {cause}", error_type)


def append_constraints(
    source: Source, network: Network, constraints: Sequence[Constraint], bound: Bound
) -> Network:
    """Return `network` with the tables of `constraints` after its own."""
    if not constraints:
        return network
    # Negative costs elsewhere can offset a violation.
    with np.errstate(over="ignore"):
        min_total = float(np.minimum(compute_minima(network), 0).sum())
    pair_costs = [_create_pair_cost(item, bound, min_total) for item in constraints]
    extended = _allocate_tables(source, network, constraints)
    offset = len(network.costs)
    for constraint, compute_cost in zip(constraints, pair_costs, strict=True):
        sizes = network.domains[constraint.scope]
        start = compute_offsets(sizes)
        if (values := constraint.value_ids) is None:
            values = np.arange(start[-1]) - np.repeat(start[:-1], sizes)
        for k in range(1, len(sizes)):  # one block holds the tables of k and each earlier variable
            block = compute_cost(values[: start[k], None], values[start[k] : start[k + 1]])
            extended.costs[offset : offset + block.size] = block.ravel()
            offset += block.size
    return extended


def _allocate_tables(
    source: Source, network: Network, constraints: Sequence[Constraint]
) -> Network:
    """Return a copy of `network` with an unfilled table for each pair in each constraint."""
    domains, scope_start, scopes, _, costs = network
    table_ends, entry_count = [len(scope_start) - 1], len(costs)
    for constraint in constraints:  # before the pairs are listed, since their number is quadratic
        sizes = domains[constraint.scope].tolist()
        table_ends.append(table_ends[-1] + math.comb(len(sizes), 2))
        entry_count += (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
        if table_ends[-1] > MAX_TABLES or entry_count > MAX_MODEL_ENTRIES:
            limits = f"{MAX_TABLES:,} tables or {MAX_MODEL_ENTRIES:,} entries"
            raise constraint.make_error(
                f"with it, the model exceeds the limit of {limits}", LimitError
            )
    require_memory(source.path, 17 * entry_count + 64 * table_ends[-1])

    def make_table_error(table: int, cause: str, error_type: type[InputError]) -> InputError:
        index = int(np.searchsorted(table_ends, table, side="right")) - 1
        return constraints[index].make_error(cause, error_type)

    pairs = (item.scope[_list_pairs(len(item.scope))] for item in constraints)
    scopes = np.concatenate([scopes, *pairs])
    scope_start = np.append(scope_start[:-1], np.arange(scope_start[-1], len(scopes) + 1, 2))
    cost_start = compute_cost_offsets(domains, scope_start, scopes, make_table_error)
    all_costs = np.empty(entry_count)
    all_costs[: len(costs)] = costs
    return Network(domains, scope_start, scopes, cost_start, all_costs)


def _list_pairs(count: int) -> Ints:
    """Return the flattened index pairs (0, 1), (0, 2), (1, 2), (0, 3), ... below `count`."""
    indices = np.arange(count)
    return np.argwhere(indices[:, None] > indices)[:, ::-1].ravel()


def _create_pair_cost(constraint: Constraint, bound: Bound, min_total: float) -> PairCost:
    """Validate `constraint`. `min_total` is a lower bound on the sum of the other tables."""
    keyword, tokens = constraint.keyword, constraint.parameters
    parse = partial(_parse_parameter, constraint, bound, min_total)
    if keyword == "alldiff":
        excepted = [parse("an excepted value", token) for token in tokens]
        return lambda x, y: np.where((x == y) & ~np.isin(y, excepted), math.inf, 0.0)
    if len(tokens) != len(names := PARAMETER_NAMES[keyword]):
        raise constraint.make_error(f"expected {len(names)} parameters ({', '.join(names)})")
    if keyword in _METRICS:
        if (metric := tokens[0].lower()) not in (metrics := _METRICS[keyword]):
            raise constraint.make_error(
                f"the metric {quote_text(tokens[0])} is not one of {', '.join(metrics)}"
            )
        cost = parse("cost", tokens[1])
        if 0 < cost < math.inf and metric not in _PAIRWISE_METRICS:
            raise constraint.make_error(
                f"the metric {metric!r} is supported only with a cost that reaches the bound"
            )
        return lambda x, y: np.where(x == y, cost, 0.0)
    if bound.sign < 0:
        raise constraint.make_error("it is not supported when maximising")
    if len(constraint.scope) != 2:
        raise constraint.make_error(f"its scope has {len(constraint.scope)} variables, not 2")
    return partial(_compute_arithmetic_cost, keyword, [*map(parse, names, tokens, strict=True)])


def _parse_parameter(
    constraint: Constraint, bound: Bound, min_total: float, name: str, token: str
) -> float:
    """Parse an integer, or a cost if `name` is one. A cost that forbids a tuple is infinite."""
    try:
        number = Decimal(token)
    except InvalidOperation:
        number = Decimal("nan")
    if name not in _COST_NAMES:
        if number.is_nan() or not float(number).is_integer():
            raise constraint.make_error(f"{name} must be an integer, found {quote_text(token)}")
        return float(number)
    if bound.sign < 0:
        if not number.is_infinite():
            raise constraint.make_error(f"{name} must be inf when maximising")
        return math.inf
    if number.is_nan() or number < 0:
        raise constraint.make_error(f"{name} must be at least 0, found {quote_text(token)}")
    is_hard = number == _TOULBAR2_INFINITY or bound.is_reached(number, min_total)
    return math.inf if is_hard and number else float(number)


def _compute_arithmetic_cost(keyword: str, parameters: list[float], x: Ints, y: Ints) -> Floats:
    if keyword in ("disj", "sdisj"):
        x_length, y_length, *rest = parameters
        overlaps = (x < y + y_length) & (y < x + x_length)
        if keyword == "disj":
            return np.where(overlaps, rest[0], 0.0)
        x_max, y_max, x_cost, y_cost = rest
        is_forbidden = (x > x_max) | (y > y_max) | (overlaps & (x < x_max) & (y < y_max))
        costs = np.where(x == x_max, x_cost, 0.0) + np.where(y == y_max, y_cost, 0.0)
        return np.where(is_forbidden, math.inf, costs)
    constant, max_violation = parameters
    excess = x - y - constant
    if keyword == "=":
        violation = np.abs(excess)
    else:
        is_strict = "=" not in keyword
        violation = np.maximum((excess if "<" in keyword else -excess) + is_strict, 0.0)
    return np.where(violation <= max_violation, violation, math.inf)
