"""Expected values for UAI files, computed without any bucketlens code."""

import json
import math
import subprocess
import sys
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

# toulbar2 keeps state between problems, so it runs in its own process.
TOULBAR2_SCRIPT = """
import sys, pytoulbar2
problem = pytoulbar2.CFN()
problem.Option.setVarOrder("-3")
problem.Option.elimDegree_preprocessing = -8
problem.Option.elimSpaceMaxMB = 128
problem.Option.btdMode = 1
problem.Option.maxSeparatorSize = 4
problem.Read(sys.argv[1])
print(problem.Solve()[0])
"""


class ReferenceModel:
    """The UAI file at `path`, which must have no comments and no evidence."""

    def __init__(self, path):
        self.path = path.resolve()
        tokens = iter(path.read_text().split()[1:])

        def read_list(convert):
            return list(map(convert, islice(tokens, int(next(tokens)))))

        self.domains = read_list(int)
        scopes = [read_list(int) for _ in range(int(next(tokens)))]
        self.tables = [
            (scope, np.reshape(read_list(float), [self.domains[v] for v in scope]))
            for scope in scopes
        ]

    def score(self, assignment):
        """Return -ln p of the feasible `assignment`."""
        assert len(assignment) == len(self.domains)
        entries = (table[tuple(assignment[v] for v in scope)] for scope, table in self.tables)
        return -math.fsum(map(math.log, entries))

    @cached_property
    def optimum(self):
        """The cost of toulbar2's optimal assignment."""
        command = [sys.executable, "-c", TOULBAR2_SCRIPT, self.path]
        stdout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        [line] = [line for line in stdout.splitlines() if line.startswith("[")]
        return self.score(json.loads(line))

    def compute_induced_width(self, ordering):
        """Return the induced width of `ordering`, which lists the first eliminated first."""
        scopes, width = [set(scope) for scope, _ in self.tables], 0
        for variable in ordering:
            neighbours = set().union(*(scope for scope in scopes if variable in scope)) - {variable}
            scopes = [neighbours, *(scope for scope in scopes if variable not in scope)]
            width = max(width, len(neighbours))
        return width


def parse_result_file(path):
    """Return the assignment in the UAI result file at `path`."""
    task, variable_count, *values = Path(path).read_text().split()
    assert (task, int(variable_count)) == ("MPE", len(values))
    return list(map(int, values))
