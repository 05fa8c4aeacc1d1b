"""`bucketlens solve` with no options, beside Debian's toulbar2 and pytoulbar2.

Every program gets one thread and the same file, with its variables shuffled by each seed.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import (
    BUCKETLENS,
    OUTPUT,
    compute_geometric_mean,
    create_parser,
    print_table,
    read,
    read_best_known,
    shuffle_variables,
)
from matplotlib.figure import Figure

import bucketlens

OWN_SOLVER, OTHER_SOLVERS = "bucketlens", ("toulbar2", "pytoulbar2")
FAMILIES = {"pedigree": "Pedigrees", "grid": "Grids", "pdb": "Proteins"}
TIME_LIMIT, WIDE_TIME_LIMIT = 60, 20


class RunRecord(NamedTuple):
    name: str
    family: str
    seed: int
    solver: str
    proved: bool
    cost: float | None
    process: float  # seconds; the time limit if there is no proof
    solving: float  # the same without imports and loading compiled code


def build_command(solver, path, family, seed, time_limit):
    decomposed = family != "pdb"  # toulbar2's best setting for each family
    if solver == OWN_SOLVER:
        return [BUCKETLENS, "solve", path, "--json", f"--seed={seed}", f"--time-limit={time_limit}"]
    if solver == "toulbar2":
        return [
            "toulbar2",
            path,
            f"-timer={time_limit}",
            *["-O=-3", "-p=-8", "-B=1", "-r=4"] * decomposed,
        ]
    script = Path(__file__).with_name("run_pytoulbar2.py")
    return [sys.executable, script, path, str(time_limit), *["btd"] * decomposed]


def run_solver(row, seed, solver, path):
    time_limit = WIDE_TIME_LIMIT if row["family"] == "wide" else TIME_LIMIT
    start_time = time.perf_counter()
    command = build_command(solver, path, row["family"], seed, time_limit)
    output = subprocess.run(
        command, capture_output=True, text=True, check=solver == OWN_SOLVER
    ).stdout
    process = time.perf_counter() - start_time
    if solver == OWN_SOLVER:
        result = json.loads(output)
        proved, cost = result["status"] == "optimal", result["cost"]
        solving = result["seconds"]["total"]
    else:
        optimum_match = re.search(r"^Optimum: \d+ energy: (\S+)", output, re.MULTILINE)
        proved, cost = bool(optimum_match), optimum_match and float(optimum_match[1])
        solving_match = re.search(r"Without start-up: (\S+)", output)
        solving = float(solving_match[1]) if solving_match else process
        if not proved and process < 0.9 * time_limit:
            print(f"{solver} gave up early on {path.name}", file=sys.stderr)
    if solver == OWN_SOLVER and proved and row["proved"] == "yes":
        assert abs(cost - float(row["cost"])) < 1e-6, f"{path.name}: a wrong optimum, {cost}"
    if not proved and row["family"] != "wide":
        process = solving = time_limit
    return RunRecord(row["name"], row["family"], seed, solver, proved, cost, process, solving)


def filter_runs(runs, **expected):
    return [r for r in runs if all(getattr(r, key) == value for key, value in expected.items())]


def summarise_proofs(runs, seeds):
    for family, title in FAMILIES.items():
        for solver in (OWN_SOLVER, *OTHER_SOLVERS):
            if matching_runs := filter_runs(runs, family=family, solver=solver):
                yield {
                    "Family": title,
                    "Solver": solver,
                    "Proved": f"{sum(r.proved for r in matching_runs)} of {len(matching_runs)}",
                    "Slowest process (s)": max(r.process for r in matching_runs),
                    "Total process (s a seed)": sum(r.process for r in matching_runs) / seeds,
                    "Total solving (s a seed)": sum(r.solving for r in matching_runs) / seeds,
                    "Geometric mean solving (s)": compute_geometric_mean(
                        [r.solving for r in matching_runs]
                    ),
                }


def list_slower_instances(runs):
    """Yield the instances on which another solver is faster, by geometric mean over seeds."""
    for name in dict.fromkeys(r.name for r in runs if r.family != "wide"):
        times = {
            (solver, clock): compute_geometric_mean([getattr(r, clock) for r in matching_runs])
            for solver in (OWN_SOLVER, *OTHER_SOLVERS)
            if (matching_runs := filter_runs(runs, name=name, solver=solver))
            for clock in ("solving", "process")
        }
        best = {c: min(t for (_, k), t in times.items() if k == c) for c in ("solving", "process")}
        if any(times[OWN_SOLVER, clock] > minimum for clock, minimum in best.items()):
            yield {"Instance": name} | {f"{s}, {clock} (s)": t for (s, clock), t in times.items()}


def summarise_wide_instances(runs, best_known_rows):
    for row in best_known_rows:
        if matching_runs := filter_runs(runs, name=row["name"], family="wide"):
            yield {
                "Instance": row["name"],
                "Best known": row["cost"],
                "Ours less that, by seed": ", ".join(
                    f"{round(r.cost - float(row['cost']), 6) + 0:g}" for r in matching_runs
                ),
                "Proved": f"{sum(r.proved for r in matching_runs)} of {len(matching_runs)}",
                "Slowest (s)": max(r.solving for r in matching_runs),
            }


def draw_cactus(runs, path):
    figure = Figure(figsize=(9, 3.1), layout="constrained")
    for ax, (family, title) in zip(figure.subplots(1, 3), FAMILIES.items(), strict=True):
        for solver_index, solver in enumerate((OWN_SOLVER, *OTHER_SOLVERS)):
            for clock, style in (("process", "-"), ("solving", ":")):
                matching_runs = filter_runs(runs, family=family, solver=solver, proved=True)
                times = sorted(getattr(r, clock) for r in matching_runs)
                label = solver * (style == "-")
                ax.plot(
                    range(1, len(times) + 1), times, style, color=f"C{solver_index}", label=label
                )
        ax.set(
            title=title,
            xlabel="Runs proved",
            ylabel="Time (s)",
            yscale="log",
            ylim=(1e-3, TIME_LIMIT),
        )
        ax.grid(alpha=0.3)
    handles = ax.get_legend_handles_labels()
    note = "Solid: the whole process. Dotted: without start-up."
    figure.legend(*handles, loc="outside lower center", ncols=3, frameon=False, title=note)
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--jobs", type=int, default=1, help="programs run at once")
    parser.add_argument("--only", nargs="+", help="families or instances")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    best_known_rows = read_best_known()
    best_known_rows = [
        r
        for r in best_known_rows
        if not arguments.only or {r["name"], r["family"]} & set(arguments.only)
    ]
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(arguments.jobs) as pool:
        jobs = []
        for row in best_known_rows:
            for seed in arguments.seeds:
                path = Path(directory, f"{row['name']}-{seed}.uai")
                bucketlens.write_uai(
                    shuffle_variables(read(arguments.data, row["name"], row["family"]), seed), path
                )
                skips_others = arguments.no_peers or row["family"] == "wide"
                jobs += [
                    (row, seed, solver, path)
                    for solver in (OWN_SOLVER, *OTHER_SOLVERS * (not skips_others))
                ]
        subprocess.run(
            [BUCKETLENS, "solve", path, "--time-limit=0"], capture_output=True
        )  # compile
        runs = list(pool.map(lambda job: run_solver(*job), jobs))

    OUTPUT.mkdir(exist_ok=True)
    with (OUTPUT / "solvers.csv").open("w", newline="") as file:
        csv.writer(file).writerows([RunRecord._fields, *runs])
    draw_cactus(runs, OUTPUT / "cactus.svg")
    for rows in (
        summarise_proofs(runs, len(arguments.seeds)),
        list_slower_instances(runs),
        summarise_wide_instances(runs, best_known_rows),
    ):
        print_table(rows)
    start_up = np.median([r.process - r.solving for r in filter_runs(runs, solver=OWN_SOLVER)])
    print(f"\nOur start-up: {start_up:.2f} s. Every run, and the cactus plot, are in {OUTPUT}")


if __name__ == "__main__":
    main()
