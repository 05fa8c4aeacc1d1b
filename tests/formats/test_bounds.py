"""A file's bound on the total, against exact decimal arithmetic."""

import itertools
import math
import random
from decimal import Decimal

import pytest
from format_samples import CFN, SAMPLES, assert_tables

from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.reading import read
from bucketlens.formats.writing import write_uai
from bucketlens.model.model import Model
from bucketlens.solver.solve import solve

HARD_COST = 512409557603043103


def format_cfn(mustbe, *tables):
    """Return CFN text with one variable for each of `tables`, a string of unary costs."""
    functions = " ".join(f"{{scope [{k}] costs [{costs}]}}" for k, costs in enumerate(tables))
    sizes = " ".join(str(len(costs.split())) for costs in tables)
    return f"{{problem {{mustbe {mustbe}}} variables [{sizes}] functions [{functions}]}}"


@pytest.mark.parametrize(
    ("mustbe", "tables", "cost"),
    [
        ("<10000000.000001", ["10000000 2e7"], 1e7),
        ("<10000000.000001", ["9999999.5 2e7", "0.5 1"], 1e7),
        ("<10000000.000001", ["10000000.000001 2e7"], None),
        ("<10000000.000002", ["10000000.000001 2e7"], 10000000.000001),
        (">-10000000.000001", ["-10000000 -2e7"], -1e7),
        ("<1e-12", ["0 1"], 0),
        ("<1e-12", ["0 0.12345678901234567"], 0),
        ("<1e-12", ["1e-12 1"], None),
        ("<1e-400", ["0 1"], 0),
        ("<0", ["0 1"], None),
        ("<0.8", ["0.1 1", "0.7 1"], None),
        ("<0.30000001", ["0.1 1", "0.2 1"], pytest.approx(0.3)),
        ("<9007199254740992", ["9007199254740991.000000 inf"], 2**53 - 1),
        ("<9007199254740993", ["9007199254740990 inf", "1 3"], 2**53 - 1),
        (f"<{HARD_COST}", [f"{HARD_COST - 3} 5"], 5),
        (f"<{HARD_COST}", [f"{HARD_COST} {HARD_COST}"], None),
        (f"<{HARD_COST}", [f"{HARD_COST - 3} {HARD_COST - 3}", "3 4"], None),
        (">-9", ["inf 2", "-inf -1"], 1),
        ("<9", ["1e400 2"], 2),
    ],
)
def test_cfn_bound_determines_feasibility(write_file, mustbe, tables, cost):
    result = solve(read(write_file("m.cfn", format_cfn(mustbe, *tables))))
    assert (result.status, result.cost) == ("infeasible" if cost is None else "optimal", cost)


@pytest.mark.parametrize(
    ("mustbe", "tables"),
    [
        ("<1e19", ["9007199254740993 9007199254740992"]),
        ("<9007199254740993", ["9007199254740993 9007199254740992"]),
        ("<1e19", ["9007199254740993 9007199254740992", "-9007199254740990 0"]),
        (f"<{HARD_COST}", [f"{HARD_COST - 3} {HARD_COST - 3}", "2 4"]),
        ("<0.8", ["0.1 0.12345678901234567", "0.7 1"]),
    ],
)
def test_results_that_rounding_could_change_raise_limit_error(write_file, mustbe, tables):
    with pytest.raises(LimitError, match="float64"):
        solve(read(write_file("m.cfn", format_cfn(mustbe, *tables))))


@pytest.mark.parametrize("name", ["m.cfn", "m.wcsp"])
@pytest.mark.parametrize("seed", range(60))
def test_a_bound_at_the_optimum_or_one_digit_above(write_file, name, seed):
    rng = random.Random(seed)
    unit, max_cost = Decimal(10) ** -rng.choice([0, 1, 2, 6, 12]), 10 ** rng.choice([1, 4, 11])
    scopes, min_cost = list(itertools.combinations(range(4), 2)), -max_cost * (name == "m.cfn")
    tables = [[rng.randint(min_cost, max_cost) * unit for _ in range(4)] for _ in scopes]
    optimum = min(
        sum(table[2 * x[a] + x[b]] for (a, b), table in zip(scopes, tables, strict=True))
        for x in itertools.product((0, 1), repeat=4)
    )
    for bound, expected in (
        (optimum, None),
        (optimum + unit, pytest.approx(float(optimum), abs=unit / 9)),
    ):
        lines = [f"w 4 2 6 {bound:f} 2 2 2 2"]
        if name == "m.cfn":
            lines = [f"{{{{w <{bound:f}}} [2 2 2 2] ["]
        for (a, b), table in zip(scopes, tables, strict=True):
            if name == "m.cfn":
                lines.append(f"{{[{a} {b}] [{' '.join(f'{cost:f}' for cost in table)}]}}")
            else:
                tuples = (f"{k // 2} {k % 2} {cost:f}" for k, cost in enumerate(table))
                lines.append(f"2 {a} {b} 0 4 {' '.join(tuples)}")
        text = "\n".join(lines) + "]}" * (name == "m.cfn")
        assert solve(read(write_file(name, text))).cost == expected


def test_wcsp_hard_costs_just_under_the_bound(write_file):
    text = f"w 1 2 2 {HARD_COST}\n2\n1 0 {HARD_COST - 3} 1 1 4\n0 {{}} 0\n"
    assert read(write_file("m.wcsp", text.format(3))).network.costs.tolist() == [math.inf, 4, 3]
    assert solve(read(write_file("m.wcsp", text.format(0)))).cost == 4


def test_cfn_without_tags_or_names(write_file):
    text = "{ {tiny <99} [2 3] { f {[x0] [4 1]} {[x0 x1] 5 [v1 v2 0]} {[0] f} } }"
    expected = [((0,), [4, 1]), ((0, 1), [[5, 5, 5], [5, 5, 0]]), ((0,), [4, 1])]
    assert_tables(read(write_file("m.cfn", text)), expected)


def test_a_shared_cfn_table_is_matched_by_value_index(write_file):
    text = "{{p <9} {a [u v] b [v u]} {f {[a] 5 [u 1]} g {[b] f}}}"
    assert_tables(read(write_file("m.cfn", text)), [((0,), [1, 5]), ((1,), [1, 5])])


def test_only_the_outermost_cfn_bracket_may_be_missing(write_file):
    unclosed = CFN.rstrip().removesuffix("}").rstrip()
    assert_tables(read(write_file("m.cfn", unclosed)), SAMPLES["m.cfn"][1])
    for size in range(len(unclosed)):
        with pytest.raises(InputError):
            read(write_file("m.cfn", unclosed[:size]))


def test_lg_files_distinguish_infinite_from_large_costs(tmp_path):
    write_uai(Model.from_costs([3], [([0], [math.inf, 1e300, 1e308])]), tmp_path / "m.LG")
    assert "inf" not in (tmp_path / "m.LG").read_text()
    assert read(tmp_path / "m.LG").network.costs == pytest.approx([math.inf, 1e300, 1e308])
