"""Each feature at the usual size and at ten times that, as whole processes."""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import BUCKETLENS, create_parser, measure_process, print_table

import bucketlens as bl
from bucketlens.generators.grid import grid

COMMANDS = {
    "info": ["info"],
    "errors, with a tree": ["errors", "--ibound=2", "--samples=1000", "--tree=tree.svg"],
    "AOBB, 10⁶ nodes": ["solve", "--algorithm=aobb", "--ibound=2", "--node-limit=1000000"],
    "best-first, 2 s limit": ["solve", "--algorithm=best-first", "--ibound=2", "--time-limit=2"],
    "auto, 2 s limit": ["solve", "--time-limit=2"],
    "run": ["run", "--config", "ibounds=[2]", "errors={samples: 1000}", "search={time_limit: 0.2}"],
}


def create_pairwise_model(variables, values, pairs):
    random = np.random.default_rng(0)
    tables = [(pair, random.integers(1, 10**4, (values, values)) / 1e4) for pair in pairs]
    return bl.Model.from_probabilities([values] * variables, tables)


def create_band(variables, values, width):
    pairs = [
        (v - distance, v) for v in range(variables) for distance in range(1, min(v, width) + 1)
    ]
    return create_pairwise_model(variables, values, pairs)


def write_inputs(directory, scale):
    bl.write_uai(
        grid(side=int((2500 * scale) ** 0.5 + 0.99), deterministic=0), directory / "grid.uai"
    )
    bl.write_uai(create_band(1000 * scale, 3, 4), directory / "deep.uai")
    (directory / "deep.order").write_text(" ".join(map(str, range(1000 * scale))))
    bl.write_uai(create_band(120 * scale, 40, 4), directory / "large.uai")
    for seed in range(60 * scale):
        (directory / "many").mkdir(exist_ok=True)
        bl.write_uai(grid(side=5, seed=seed), directory / "many" / f"grid{seed}.uai")
    random = np.random.default_rng(0)
    scopes = list(pairwise(range(1100 * scale)))
    tables = [random.integers(100, size=1600).tolist() for _ in scopes]
    with (directory / "large.wcsp").open("w") as file:
        print(
            "large", len(scopes) + 1, 40, len(scopes), 10**9, *[40] * (len(scopes) + 1), file=file
        )
        for scope, costs in zip(scopes, tables, strict=True):
            print(2, *scope, 0, 600, file=file)
            file.writelines(f"{k // 40} {k % 40} {costs[k]}\n" for k in range(600))
    functions = {f"f{a}": {"scope": [a, b], "costs": tables[a]} for a, b in scopes}
    problem = {"name": "large", "mustbe": "<1000000000"}
    cfn = {"problem": problem, "variables": [40] * (len(scopes) + 1), "functions": functions}
    (directory / "large.cfn").write_text(json.dumps(cfn, separators=(",", ":")))


def iterate_commands():
    inputs = {"25,000 variables": "grid.uai", "10,000 deep": "deep.uai", "50 MB": "large.uai"}
    for title, file in inputs.items():
        for feature, (name, *options) in COMMANDS.items():
            command = [BUCKETLENS, name, file, *options]
            if file == "deep.uai" and name == "run":
                command[2:3], order = [], "instances=[{model: deep.uai, ordering: deep.order}]"
                command.append(order)
            elif file == "deep.uai":
                command.append("--ordering=deep.order")
            yield title, feature, command + [f"results=results-{file}"] * (name == "run")
    for suffix in ("uai", "wcsp", "cfn"):
        code = f"import bucketlens; bucketlens.read('large.{suffix}')"
        yield "50 MB", f"`read`, {suffix.upper()}", [sys.executable, "-c", code]
    settings = ["ibounds=[2]", "search={instances: []}", "report={detail: instances}"]
    yield "600 instances", "run", [BUCKETLENS, "run", "many", "--config", *settings]


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--only", default="", help="part of an input's or a feature's name")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as tenfold:
        # In other processes, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            list(pool.map(write_inputs, [Path(usual), Path(tenfold)], [1, 10]))
        measure_process(BUCKETLENS, "solve", "deep.uai", cwd=usual)  # compiles

        def iterate_rows():
            for title, feature, command in iterate_commands():
                if only in f"{title} {feature}":
                    small, large = (
                        measure_process(*command, cwd=directory) for directory in (usual, tenfold)
                    )
                    yield {
                        "Input": title,
                        "Feature": feature,
                        "A tenth (s)": small[0],
                        "Whole (s)": large[0],
                        "A tenth (MB)": small[1],
                        "Whole (MB)": large[1],
                    }

        print_table(iterate_rows())


if __name__ == "__main__":
    main()
