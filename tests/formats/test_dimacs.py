"""CNF and WCNF files, and the auxiliary variables of their long clauses."""

import itertools
import json
import math
import random

import numpy as np
import pytest
from click.testing import CliRunner
from formats.toulbar2_oracle import compute_toulbar2_optimum

from bucketlens.cli.score import score
from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.orderings import read_ordering
from bucketlens.formats.reading import read, read_with_notices
from bucketlens.formats.results import read_result
from bucketlens.ordering.pseudo_tree import pseudo_tree
from bucketlens.solver.solve import solve
from bucketlens.study.stage_files import load, save_stage

TOP = 1000
LONG_CNF = f"p cnf 300 1\n{' '.join(map(str, range(1, 301)))} 0\n"


def generate_clauses(rng, variable_count, clause_count, weights):
    """Return (weight, literals) pairs, with empty clauses, repetitions and tautologies."""
    clauses = []
    for _ in range(clause_count):
        length = rng.choice([0, 1, 1, 2, 3, rng.randint(0, variable_count), variable_count])
        variables = rng.sample(range(1, variable_count + 1), min(length, variable_count))
        literals = [variable * rng.choice([-1, 1]) for variable in variables]
        if literals and rng.random() < 0.3:
            literals.append(rng.choice(literals) * rng.choice([-1, 1]))
        clauses.append((rng.choice(weights if length > 1 else weights[:-1] or weights), literals))
    return clauses


def format_clauses(style, variable_count, clauses, select_separator=lambda: " "):
    header = {
        "cnf": f"p cnf {variable_count} {len(clauses)}\n",
        "wcnf": f"p wcnf {variable_count} {len(clauses)} {TOP}\n",
        "headerless": f"1 {variable_count} -{variable_count} 0\n",  # declares every variable
    }[style]
    lines = []
    for weight, literals in clauses:
        prefix = {"cnf": [], "wcnf": [weight], "headerless": ["h" if weight >= TOP else weight]}
        lines.append("".join(f"{n}{select_separator()}" for n in [*prefix[style], *literals, 0]))
    return header + select_separator().join(lines) + "\n"


def compute_cost(clauses, assignment):
    return sum(
        weight if weight < TOP else math.inf
        for weight, literals in clauses
        if not any(assignment[abs(literal) - 1] == (literal > 0) for literal in literals)
    )


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("style", ["cnf", "wcnf", "headerless"])
def test_costs_match_the_definition(write_file, style, seed):
    rng = random.Random(seed)
    count = rng.randint(1, 40)
    clauses = generate_clauses(rng, count, 12, [1] if style == "cnf" else [0, 0, 1, 7, TOP])
    text = format_clauses(style, count, clauses, lambda: rng.choice([" ", "\n", "\nc-- 1 h\n"]))
    model = read(write_file("m.cnf" if style == "cnf" else "m.wcnf", text))
    assert model.declared_count == count
    # Random assignments satisfy long clauses, so falsify each, then flip each of its variables.
    for _, literals in clauses:
        assignment = np.array(rng.choices([0, 1], k=count))
        for literal in literals:
            assignment[abs(literal) - 1] = literal < 0
        for literal in [0, *literals]:
            neighbor = assignment ^ (np.arange(1, count + 1) == abs(literal))
            assert model.score(neighbor) == compute_cost(clauses, neighbor)


def test_each_assignment_has_one_feasible_extension(write_file):
    model = read(write_file("m.cnf", "p cnf 9 1\n1 -2 3 4 -5 6 7 -8 9 0\n"))
    assert model.auxiliary_count == 2
    feasible = [a for a in itertools.product([0, 1], repeat=11) if model.score(a) < math.inf]
    assert feasible == [
        tuple(model.complete_assignment(np.array(a))) for a in itertools.product([0, 1], repeat=9)
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("style", ["cnf", "wcnf", "headerless"])
def test_optimum_matches_toulbar2(write_file, style, seed):
    clauses = generate_clauses(random.Random(seed), 14, 60, [1] if style == "cnf" else [1, 7, TOP])
    text = format_clauses(style, 14, clauses).replace(" 0  ", " 0\n")
    path = write_file("m.cnf" if style == "cnf" else "m.wcnf", text)
    result = solve(read(path))
    assert len(result.assignment) == 14
    assert result.cost == compute_cost(clauses, result.assignment) == compute_toulbar2_optimum(path)


def test_auxiliary_variables_survive_evidence_and_stage_files(write_file, tmp_path):
    write_file("m.cnf.evid", "1 0 0")
    model = read(write_file("m.cnf", LONG_CNF)).observe(dict.fromkeys(range(1, 299), 0))
    save_stage(tmp_path / "stage", model)
    model = load(tmp_path / "stage")
    assert solve(model).assignment == [0] * 299 + [1]
    assert model.score([0] * 300) == 1
    with pytest.raises(InputError, match="variable 300 does not exist"):
        model.observe({300: 1})
    with pytest.raises(InputError, match="variable 300 does not exist"):
        read(tmp_path / "m.cnf", evidence=write_file("other.evid", "1 300 1"))


def test_results_and_orderings_list_only_declared_variables(write_file):
    model = read(path := write_file("m.cnf", LONG_CNF))
    result_path = write_file("m.MPE", "MPE 300" + " 0" * 300)
    assert read_result(result_path, model).tolist() == [0] * 300
    output = CliRunner().invoke(score, [str(path), str(result_path), "--json"]).stdout
    assert json.loads(output)["cost"] == 1
    for variables in (range(300), range(299, -1, -1)):
        ordering = read_ordering(write_file("order", " ".join(map(str, variables))), model)
        assert pseudo_tree(model, ordering).width == 5


@pytest.mark.parametrize(
    ("name", "text", "costs"),
    [
        ("m.cnf", "p cnf 1 1\n1 0\n%\n0\n\n", [1, 0]),
        ("m.cnf", "p cnf 1 0\n", [0, 0]),
        ("m.cnf", "p wcnf 1 1\n5 1 0\n", [5, 0]),
        ("m.wcnf", "p wcnf 1 2 5\nh 1 0 4 -1 0", [math.inf, 4]),
        ("m.wcnf", "0 0 0 0 0 1 0 2 0 0.5 1 0", [2.5, 2]),
        ("m.wcnf", f"p wcnf 1 2 {2**63}\n{2**63} 1 0 {2**63 - 1} -1 0", [math.inf, 2.0**63]),
        ("m.wcnf", f"p wcnf 1 2 {2**63 - 1}\n{2**63 - 1} 1 0 3 -1 0", [math.inf, 3]),
    ],
)
def test_special_cases(write_file, name, text, costs):
    model, notices = read_with_notices(write_file(name, text), None, None, None)
    assert ([model.score([0]), model.score([1])], notices) == (costs, [])


def test_soft_weights_may_add_up_past_top(write_file):
    path = write_file("m.wcnf", "p wcnf 1 2 5\n3 1 0\n3 1 0\n")
    model, (notice,) = read_with_notices(path, None, None, None)
    assert model.score([0]) == 6
    assert "toulbar2 forbids it" in notice


def test_an_optimum_that_depends_on_rounded_weights_is_refused(write_file):
    with pytest.raises(LimitError, match="cannot be exact"):
        solve(read(write_file("m.wcnf", f"{2**53 + 1} 1 0\n{2**53} -1 0\n")))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.cnf", "1 2 0\n", "line 1: expected 'p cnf', found '1'"),
        ("m.wcnf", "c empty\n", "line 1: the file ends early"),
        ("m.cnf", "p cnf 2\n1 0\n", "line 1: .* numbers of variables and clauses"),
        ("m.cnf", "p cnf 2 1 9\n1 0\n", "line 1: expected the end of the 'p' line, found '9'"),
        ("m.cnf", "p cnf 2 2\n1 0\n", "line 2: the file ends early: expected clause 2 of 2"),
        ("m.cnf", "p cnf 2 1\n1 0\n2 0\n", "line 3: .* declares 1 clauses, but more follow"),
        ("m.cnf", "p cnf 2 1\n1 2", "line 2: the file ends early: .* 0 in clause 1"),
        ("m.cnf", "p cnf 2 1\n1 -3 0", "line 2: the literal -3 exceeds the 'p' line's 2 variables"),
        ("m.cnf", "p cnf 2 1\n1.5 0", "line 2: expected a literal or 0, found '1.5'"),
        ("m.cnf", "p cnf 2 1\nx1 2 0", "line 2: expected clause 1 of 1, found 'x1'"),
        ("m.cnf", "p cnf 2 1\n1 0\n%\n2 0", "line 3: expected the end of the file, found '%'"),
        ("m.cnf", "p cnf 99999999 1\n1 0", "line 1: .* exceeds the limit"),
        ("m.cnf", f"p cnf 10000000 1\n{LONG_CNF[12:]}", "line 2: clause 1: .* auxiliary variables"),
        ("m.wcnf", "p wcnf 1 1 0\n1 1 0", "line 1: expected a positive weight"),
        ("m.wcnf", "1 1 0\n-2 1 0", "line 2: the weight -2 is negative"),
        ("m.wcnf", "h 1\nh 2 0", "line 2: .* found a hard clause's mark"),
        ("m.wcnf", "h 99999999 0", "line 1: .* exceeds the limit"),
    ],
)
def test_bad_input(write_file, name, text, message):
    with pytest.raises(InputError, match=message):
        read(write_file(name, text))
