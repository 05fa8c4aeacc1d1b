import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from bucketlens.study.manifest import read_manifest
from bucketlens.study.stage_files import load

ROOT = Path(__file__).parents[2]
CONFIG = """\
ibounds: [1]
errors: {samples: 1000}
search:
  auto: false
  variants: {plain: {}, deep: {lookahead: 2, record_visits: true}}
"""
# The jobs that each kind of change runs, for one instance and i-bound of `CONFIG`.
PUBLISHING = {"publish_report": 1}
FROM_REPORT = PUBLISHING | {"write_report": 1}
FROM_FIGURES = FROM_REPORT | {"draw_tree": 1, "plot_errors": 1}
FROM_SEARCH = FROM_REPORT | {"run_searches": 1, "tabulate_searches": 1}
FROM_GAPS = FROM_FIGURES | {"explain_gaps": 1, "tabulate_errors": 1, "tabulate_searches": 1}
FROM_BEE = FROM_SEARCH | FROM_GAPS | {"evaluate_errors": 1}
FROM_MBE = FROM_BEE | {"eliminate_buckets": 1}
FROM_ORDERING = FROM_MBE | {"order_variables": 1}
FROM_READING = FROM_ORDERING | {"read_model": 1}


def write_grid(path, seed=0, side=4):
    """A binary grid with random tables, small enough for brute force at the default `side`."""
    random, count = np.random.default_rng(seed), side * side
    edges = [(v, v + 1) for v in range(count) if (v + 1) % side]
    edges += [(v, v + side) for v in range(count - side)]
    lines = ["MARKOV", str(count), "2 " * count, str(len(edges))]
    lines += [f"2 {u} {v}" for u, v in edges]
    lines += ["4 " + " ".join(f"{p:.3f}" for p in random.uniform(0.05, 1, 4)) for _ in edges]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def compute_optimum(model):
    """Sum every table into one array over all assignments."""
    total = np.zeros(model.domains)
    for scope, table in model.tables():
        shape = [size if v in scope else 1 for v, size in enumerate(model.domains)]
        total += table.transpose(np.argsort(scope)).reshape(shape)
    return total[tuple(slice(None) if value < 0 else value for value in model.evidence)].min()


def get_snapshot(directory):
    return {path: path.lstat().st_mtime_ns for path in [directory, *directory.rglob("*")]}


class Output:
    def __init__(self, process):
        self.status, self.out, self.err = process.returncode, process.stdout, process.stderr

    @property
    def jobs(self):
        """How often each rule that makes a result ran, or in a dry run would have."""
        rules = re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", self.out + self.err, re.M)
        return dict(Counter(rule for rule in rules if rule not in ("all", "compile_kernels")))


class Workspace:
    """A user's working directory."""

    def __init__(self, path):
        self.path, self.results = path, path / "results"

    @property
    def manifest(self):
        return read_manifest(self.results / "manifest.json")

    @property
    def first_run(self):
        return self.manifest.instances[0].orderings[0].runs[0]

    def load_searches(self):
        return load(self.results / self.first_run.searches["deep"])

    def build_command(self, *arguments, snakefile=ROOT / "Snakefile"):
        return [sys.executable, "-m", "snakemake", "-s", snakefile, "-c16", "--nocolor", *arguments]

    def call(self, command, status=0, **options):
        process = subprocess.run(command, cwd=self.path, capture_output=True, text=True, **options)
        assert process.returncode == status, process.stdout + process.stderr
        return Output(process)

    def run_snakemake(self, *arguments, status=0, **options):
        return self.call(self.build_command(*arguments), status, **options)

    def run_bucketlens(self, *arguments, status=0):
        return self.call([sys.executable, "-m", "bucketlens", *arguments], status)
