"""The WCSP and CFN constraints that are read as binary tables."""

import itertools
import json
import math
import random

import pytest
from formats.toulbar2_oracle import compute_toulbar2_optimum

from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.reading import read

BOUND = 500
INF = math.inf
ALL_DIFFERENT_FORMS = [
    ("alldiff",),
    ("salldiff", "var", BOUND),
    ("salldiff", "dec", 3),
    ("salldiff", "decbi", 2),
    ("salldiffdp", "var", BOUND + 1),
    ("salldiffkp", "hard", 512409557603043100),
    *(("walldiff", metric, BOUND) for metric in ("hard", "lin", "quad")),
]


def limit_violation(violation, delta):
    return max(violation, 0) if violation <= delta else INF


def compute_sdisj(x, y, cstx, csty, xinfty, yinfty, costx, costy):
    if x > xinfty or y > yinfty:
        return INF
    if x < xinfty and y < yinfty and not (x >= y + csty or y >= x + cstx):
        return INF
    return costx * (x == xinfty) + costy * (y == yinfty)


ARITHMETIC_COSTS = {
    ">=": lambda x, y, cst, delta: limit_violation(y + cst - x, delta),
    ">": lambda x, y, cst, delta: limit_violation(y + cst + 1 - x, delta),
    "<=": lambda x, y, cst, delta: limit_violation(x - cst - y, delta),
    "<": lambda x, y, cst, delta: limit_violation(x - cst + 1 - y, delta),
    "=": lambda x, y, cst, delta: limit_violation(abs(y + cst - x), delta),
    "disj": lambda x, y, cstx, csty, penalty: 0 if x >= y + csty or y >= x + cstx else penalty,
    "sdisj": compute_sdisj,
}


def generate_constraint(rng, form, domains):
    """Return a scope, a keyword and its parameters."""
    if isinstance(form, tuple):
        return rng.sample(range(4), rng.randint(2, 4)), form[0], list(form[1:])
    scope, lengths = rng.sample(range(4), 2), [rng.randint(1, 3), rng.randint(1, 3)]
    parameters = {
        "disj": [*lengths, rng.choice([4, BOUND])],
        "sdisj": [*lengths, *(domains[v] - 1 for v in scope), *rng.sample(range(9), 2)],
    }.get(form, [rng.randint(-2, 2), rng.randint(0, 3)])
    return scope, form, parameters


def compute_constraint_cost(values, keyword, parameters):
    if keyword in ARITHMETIC_COSTS:
        return ARITHMETIC_COSTS[keyword](*values, *parameters)
    cost = parameters[1] if parameters else INF
    return sum(cost for x, y in itertools.combinations(values, 2) if x == y)


def format_wcsp(domains, unaries, constraints):
    lines = [["random", 4, max(domains), 4 + len(constraints), BOUND], domains]
    lines += [[len(scope), *scope, -1, keyword, *rest] for scope, keyword, rest in constraints]
    for variable, costs in enumerate(unaries):
        lines += [[1, variable, 0, len(costs)], *enumerate(costs)]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def format_cfn(domains, unaries, constraints):
    functions = [
        {
            "scope": scope,
            "type": keyword,
            "params": parameters
            if keyword in ARITHMETIC_COSTS
            else dict(zip(["metric", "cost"], parameters, strict=False)),
        }
        for scope, keyword, parameters in constraints
    ]
    functions += [{"scope": [variable], "costs": costs} for variable, costs in enumerate(unaries)]
    return json.dumps(
        {
            "problem": {"name": "random", "mustbe": f"<{BOUND}"},
            "variables": {f"x{variable}": size for variable, size in enumerate(domains)},
            "functions": {f"f{k}": function for k, function in enumerate(functions)},
        },
        indent=1,
    )


@pytest.mark.parametrize("form", [*ALL_DIFFERENT_FORMS, *ARITHMETIC_COSTS], ids=str)
@pytest.mark.parametrize(("name", "format_text"), [("m.wcsp", format_wcsp), ("m.cfn", format_cfn)])
def test_costs_match_the_definition_and_toulbar2(write_file, name, format_text, form):
    rng = random.Random(f"{name} {form}")
    for _ in range(4):
        domains = [rng.randint(3, 5) for _ in range(4)]
        unaries = [rng.choices(range(9), k=size) for size in domains]
        constraints = [generate_constraint(rng, form, domains) for _ in range(2)]
        path = write_file(name, format_text(domains, unaries, constraints))
        model, optimum = read(path), INF
        for assignment in itertools.product(*map(range, domains)):
            total = sum(costs[value] for costs, value in zip(unaries, assignment, strict=True))
            for scope, *rest in constraints:
                total += compute_constraint_cost([assignment[v] for v in scope], *rest)
            assert model.score(assignment) == (total if total < BOUND else INF)
            optimum = min(optimum, model.score(assignment))
    assert compute_toulbar2_optimum(path) == (optimum if optimum < INF else None)


def create_cfn(function, bound="<9", variables="a 2 b 2", costs="0 0"):
    functions = f"u {{scope [a] costs [{costs}]}} f {{scope [a b] type {function}}}"
    header = f"problem {{name m mustbe {bound}}} variables {{{variables}}}"
    return f"{{{header} functions {{{functions}}}}}"


@pytest.mark.parametrize(
    ("function", "options", "table"),
    [
        ("alldiff params {}", {"variables": "a [p q] b [q r]"}, [[0, 0], [INF, 0]]),
        ("alldiff params {}", {"variables": "a 2 b [v1 v2]"}, [[0, 0], [INF, 0]]),
        ("alldiff params {exceptedvalues [1]}", {}, [[INF, 0], [0, 0]]),
        ("salldiff params [var 9]", {"variables": "a [p q] b [q r]"}, [[INF, 0], [0, INF]]),
        ("salldiff params {cost 10 metric var}", {"costs": "-1 0"}, [[INF, 0], [0, INF]]),
        ("salldiff params [dec 9]", {"costs": "-1 0"}, [[9, 0], [0, 9]]),
        ("walldiff params [hard inf]", {"bound": ">-9"}, [[INF, 0], [0, INF]]),
        ("sdisj params [1 1 0 1 2 3]", {}, [[2, 5], [INF, INF]]),
    ],
)
def test_cfn_special_cases(write_file, function, options, table):
    _, (_, costs) = read(write_file("m.cfn", create_cfn(function, **options))).tables()
    assert costs.tolist() == table


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("sgcc params {}", {}, "the global constraint 'sgcc' is not supported"),
        ("salldiff params [var 9]", {"costs": "-1 0"}, "only with a cost that reaches the bound"),
        ("salldiff params [dec 1]", {"bound": ">0"}, "cost must be inf when maximising"),
        ("> params [0 0]", {"bound": ">0"}, "not supported when maximising"),
        ("> params [0]", {}, r"expected 2 parameters \(cst, delta\)"),
        ("> costs []", {}, "'params' is missing"),
        ("alldiff params {deltacosts []}", {}, "'deltacosts' is not supported in 'alldiff'"),
        ("alldiff params {exceptedvalues [0]}", {"variables": "a 2 b [p q]"}, "the same labels"),
    ],
)
def test_bad_cfn(write_file, function, options, message):
    with pytest.raises(InputError, match=f"line 1: function 'f': .*{message}"):
        read(write_file("m.cfn", create_cfn(function, **options)))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("3 0 1 2 -1 sgcc var 9 0", "function 1: the global constraint 'sgcc' is not supported"),
        ("3 0 1 2 -1 salldiff var 8", "function 1: the constraint 'salldiff': .* reaches the"),
        ("3 0 1 2 -1 salldiffkp hardeq 9", "the metric 'hardeq' is not one of hard"),
        ("3 0 1 1 -1 alldiff", "function 1: .* variable 1 occurs twice"),
        ("3 0 1 2 -1 alldiff 2 0", "a count and that many excepted values"),
        ("3 0 1 2 -1 < 0 0", "its scope has 3 variables, not 2"),
        ("2 0 1 -1 < 0.5 0", "cst must be an integer, found '0.5'"),
        ("2 0 1 -1 disj 1 1 UB", "penalty must be at least 0, found 'UB'"),
        ("2 0 1 -1 disj 1", "expected 3 parameters"),
        ("2 0 1 0 alldiff", "expected a number .* found 'alldiff'"),
        ("2 0 1 -1 0", "function 1: the cost -1 is negative"),
    ],
)
def test_bad_wcsp(write_file, function, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read(write_file("m.wcsp", f"m 3 2 2 9 2 2 2\n2 0 1 -1 = 0 0\n{function}"))


def test_an_oversized_constraint_is_refused_before_its_pairs_are_listed(write_file):
    scope = " ".join(map(str, range(100_000)))
    text = f"m 100000 2 1 9 {'2 ' * 100_000} 100000 {scope} -1 alldiff"
    with pytest.raises(LimitError, match=r"function 0: .* exceeds the limit"):
        read(write_file("m.wcsp", text))
