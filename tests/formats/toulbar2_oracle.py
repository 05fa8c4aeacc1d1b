"""pytoulbar2 as an independent reader and solver."""

import json
import subprocess
import sys

SOLVE_SCRIPT = """
import json, sys, pytoulbar2
solver = pytoulbar2.CFN()
try:
    solver.Read(sys.argv[1])
    pytoulbar2.tb2.option.qpbo = False  # or `Solve` rejects the options that `Read` has set
    solution = solver.Solve()
except solver.Contradiction:
    solution = None
print(json.dumps(solution or [None, None]))
"""


def compute_toulbar2_optimum(path):
    return run_toulbar2(path)[1]


def run_toulbar2(path):
    """Solve `path` in a subprocess, since toulbar2 keeps global state between problems."""
    process = subprocess.run(
        [sys.executable, "-c", SOLVE_SCRIPT, path], capture_output=True, check=True
    )
    return json.loads(process.stdout.splitlines()[-1])
