"""The optimum of each file matches the one that toulbar2 finds."""

import itertools
import json
import random
import subprocess
import sys

import numpy as np
import pytest
from core.oracles import create_random_grid
from formats.toulbar2_oracle import compute_toulbar2_optimum, run_toulbar2

from bucketlens.formats.reading import read
from bucketlens.formats.results import read_result
from bucketlens.formats.writing import write_uai
from bucketlens.solver.solve import solve


def test_every_public_sample(shared):
    rows = [row.split("\t") for row in (shared / "formats/expected.tsv").read_text().splitlines()]
    assert len(rows) > 10
    for name, expected in rows[1:]:
        path = shared / "formats" / name
        model = read(path)
        result = solve(model, time_limit=60)
        optimum = 0 if name == "4queens-salldiff.wcsp" else float(expected.split()[0])
        tolerance = 1e-3 if model.probabilistic else 1e-6
        assert result.status == "optimal", name
        assert result.cost == pytest.approx(optimum, abs=tolerance), name


def generate_functions(rng, domains, sample_cost):
    for _ in range(6):
        scope = rng.sample(range(len(domains)), rng.randint(1, 3))
        tuples = list(itertools.product(*(range(domains[v]) for v in scope)))
        yield (
            scope,
            sample_cost(),
            [[*t, sample_cost()] for t in rng.sample(tuples, len(tuples) // 2)],
        )


def generate_wcsp(rng, domains):
    lines = [["random", len(domains), 3, 6, 25], domains]
    for scope, default, tuples in generate_functions(rng, domains, lambda: rng.randint(0, 12)):
        lines += [[len(scope), *scope, default, len(tuples)], *tuples]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def generate_cfn(rng, domains):
    functions = generate_functions(rng, domains, lambda: rng.randint(-90, 90) / 10)
    return json.dumps(
        {
            "problem": {"name": "random", "mustbe": rng.choice(["<100.0", ">-100.0"])},
            "variables": {f"x{v}": size for v, size in enumerate(domains)},
            "functions": {
                f"f{k}": {
                    "scope": scope,
                    "defaultcost": default,
                    "costs": [*itertools.chain(*rows)],
                }
                for k, (scope, default, rows) in enumerate(functions)
            },
        },
        indent=1,
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("name", "generate_text"), [("m.wcsp", generate_wcsp), ("m.cfn", generate_cfn)]
)
def test_sparse_files_against_toulbar2(write_file, name, generate_text, seed):
    rng = random.Random(seed)
    path = write_file(name, generate_text(rng, [rng.randint(2, 3) for _ in range(5)]))
    assert solve(read(path)).cost == pytest.approx(compute_toulbar2_optimum(path))


DUMP_SCRIPT = """
import sys, numpy, pytoulbar2
rng, solver = numpy.random.default_rng(int(sys.argv[2])), pytoulbar2.CFN()
for variable in range(8):
    solver.AddVariable(f"x{variable}", range(3))
for _ in range(14):
    costs = [solver.Top if rng.random() < 0.2 else int(rng.integers(9)) for _ in range(9)]
    solver.AddFunction(rng.permutation(8)[:2].tolist(), costs)
solver.Dump(sys.argv[1] + ".wcsp")
solver.Dump(sys.argv[1] + ".cfn")
"""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["m.wcsp", "m.cfn"])
def test_pytoulbar2_dumps_with_hard_costs(tmp_path, name, seed):
    subprocess.run([sys.executable, "-c", DUMP_SCRIPT, tmp_path / "m", str(seed)], check=True)
    path = tmp_path / name
    assert "5124095576030431" in path.read_text()
    model = read(path)
    assert np.isinf(model.network.costs).any()
    assert solve(model).cost == compute_toulbar2_optimum(tmp_path / "m.wcsp") < 200


@pytest.mark.parametrize("name", ["m.LG", "m.uai"])
@pytest.mark.parametrize("seed", range(3))
def test_toulbar2_reads_written_models(tmp_path, name, seed):
    model = create_random_grid(seed, 4, 3, infinite_fraction=0.15)
    write_uai(model, tmp_path / name)
    assignment = run_toulbar2(tmp_path / name)[0]
    assert model.score(assignment) == pytest.approx(solve(model).cost, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "options", "cost", "assignment"),
    [
        ("pgmpy-bayes.uai", {}, 1.629845, [1, 0, 0]),
        ("pyagrum-bayes.uai", {"dialect": "pyagrum"}, 1.346689, [1, 0, 0]),
        ("pyagrum-mrf.uai", {"dialect": "pyagrum"}, 1.151497, [0, 1, 0]),
        ("cfn-unclosed.cfn", {}, 6, [0, 0]),
        ("pytoulbar2-top.wcsp", {}, 6, [0, 0]),
        ("pygms-float.wcsp", {}, 1.5, [0, 0]),
        ("pygms-gap.uai", {}, 0.896157, [0, 1, 0, 2]),
        ("evid-stem.uai", {}, 0.896157, [0, 1, 2]),
    ],
)
def test_models_written_by_other_tools(shared, name, options, cost, assignment):
    result = solve(read(shared / "field" / name, **options))
    assert (result.cost, result.assignment) == (pytest.approx(cost, abs=1e-6), assignment)


@pytest.mark.parametrize(
    ("model_name", "name", "cost"),
    [
        ("named-solution.cfn", "named-solution.sol", 6),
        ("other-result.uai", "other-result.json", 0.896157),
    ],
)
def test_results_written_by_other_tools(shared, model_name, name, cost):
    model = read(shared / "field" / model_name)
    assert model.score(read_result(shared / "field" / name, model)) == pytest.approx(cost, abs=1e-6)
