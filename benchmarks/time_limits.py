"""How far `solve` overruns its time limit, on models whose single steps are long."""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import BUCKETLENS, measure_process, print_table

import bucketlens

TIME_LIMIT = 2
ALGORITHMS = ("auto", "aobb", "best-first", "edac")


def write_wcsp(path, domains, scopes, tuple_count, rng):
    lines = [f"model {len(domains)} {max(domains)} {len(scopes)} 1000000000"]
    lines.append(" ".join(map(str, domains)))
    for scope in scopes:
        sizes = [*(domains[variable] for variable in scope), 9]
        rows = rng.integers(sizes, size=(tuple_count, len(sizes))).ravel()
        lines.append(" ".join(map(str, [len(scope), *scope, 5, tuple_count, *rows])))
    path.write_text("\n".join(lines))


def list_pairs(variable_count):
    return [(a, b) for a in range(variable_count) for b in range(a)]


def measure_overruns(path):
    model, row = bucketlens.read(path), {}
    for algorithm in ALGORITHMS:
        start_time = time.perf_counter()
        bucketlens.solve(model, algorithm=algorithm, time_limit=TIME_LIMIT)
        api_seconds = time.perf_counter() - start_time
        options = f"--algorithm={algorithm}", f"--time-limit={TIME_LIMIT}"
        row[algorithm] = (
            f"{api_seconds:.1f} / {measure_process(BUCKETLENS, 'solve', path, *options)[0]:.1f}"
        )
    return row


def main():
    rng, rows = np.random.default_rng(0), []
    models = {
        "Complete graph, 1,000 variables": ([2] * 1000, list_pairs(1000), 3),
        "Complete graph, 2,000 variables": ([2] * 2000, list_pairs(2000), 3),
        "One table of arity 27": ([2] * 27, [range(27), *list_pairs(3)], 50),
        "6 variables of 2,500 values": ([2500] * 6, list_pairs(6), 3000),
    }
    bucketlens.solve(bucketlens.Model.from_costs([2], []))  # compiles
    with tempfile.TemporaryDirectory() as directory:
        for name, parameters in models.items():
            write_wcsp(path := Path(directory, "model.wcsp"), *parameters, rng)
            rows.append({"Model": name, **measure_overruns(path)})
    print_table(rows)


if __name__ == "__main__":
    main()
