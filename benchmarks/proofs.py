"""Dense and large-domain models: `solve` with no options, beside the best of 3 toulbar2 settings.

Every program gets one thread, 20 s and the same file. Each seed but 0 shuffles its variables.
Times include reading the file, but not our start-up or pytoulbar2's.
"""

import itertools
import json
import lzma
import math
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import BUCKETLENS, create_parser, print_table, shuffle_variables

import bucketlens

TIME_LIMIT = 20
SETTINGS = {
    "default": [],
    "btd": ["-O=-3", "-p=-8", "-B=1", "-r=4"],
    "vacint": ["-i", "-A", "-vacint", "-rasps"],
}
FAMILIES = {
    "Radio links": "CELAR6-SUB0.wcsp CELAR7-SUB0.wcsp CELAR6-SUB1.wcsp",
    "Promedas": "or_chain_25.fg.uai or_chain_151.fg.uai or_chain_178.fg.uai or_chain_230.fg.uai",
    "cap131": "cap131.wcsp",
    "DBN": "rus_50_100_8_1.uai rus2_50_100_0_2.uai",
    "Proteins": "1CM1.uai pdb1b25.uai",
    "Others": "404.wcsp 505.wcsp GeomSurf-7-gm256.uai BN_129.erg scen06.wcsp",
}


def shuffle_wcsp(text, seed):
    """Renumber the variables of a WCSP file, and leave its tuples as they are."""
    tokens = text.split()
    variable_count = int(tokens[1])
    permutation = np.random.default_rng(seed).permutation(variable_count)
    new_indices, position = np.argsort(permutation), 5 + variable_count
    tokens[5:position] = [tokens[5 + variable] for variable in permutation]
    while position < len(tokens):
        arity = abs(int(tokens[position]))
        scope = slice(position + 1, position + 1 + arity)
        tokens[scope] = [str(new_indices[int(variable)]) for variable in tokens[scope]]
        position = scope.stop + 2 + max(int(tokens[scope.stop + 1]), 0) * (arity + 1)
    return " ".join(tokens) + "\n"


def write_shuffled(data_directory, name, seed, directory):
    name_with_seed = f"{seed}-{name}"
    source = min(data_directory.glob(f"instances/hard/{name}.?z"))
    if name.endswith(".wcsp"):
        path = Path(directory, name_with_seed)
        text = lzma.decompress(source.read_bytes()).decode()
        path.write_text(shuffle_wcsp(text, seed) if seed else text)
    else:
        path = Path(directory, name_with_seed).with_suffix(".uai")
        model = bucketlens.read(source)
        bucketlens.write_uai(shuffle_variables(model, seed) if seed else model, path)
    return path


def run_bucketlens(path, seed):
    command = [BUCKETLENS, "solve", path, "--json", f"--seed={seed}", f"--time-limit={TIME_LIMIT}"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return result["status"] == "optimal", result["cost"], result["seconds"]["total"]


def run_peer(command):
    start_time = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    seconds = time.perf_counter() - start_time
    solving_match = re.search(r"Without start-up: (\S+)", output)
    costs = re.findall(r"^(?:Optimum|New solution): (\d+)(?: energy: (\S+))?", output, re.MULTILINE)
    cost = float(costs[-1][1] or costs[-1][0]) if costs else None
    return "\nOptimum: " in output, cost, float(solving_match[1]) if solving_match else seconds


def run_best_setting(create_command):
    """Return the fastest proof, or else the best solution. No run outlasts an earlier proof."""
    runs = []
    for setting in SETTINGS:
        seconds = min([TIME_LIMIT, *(math.ceil(run[2]) for run in runs if run[0])])
        runs.append(run_peer(create_command(setting, seconds)))
    proofs = [run for run in runs if run[0]]
    if proofs:
        return min(proofs, key=lambda run: run[2])
    return min(runs, key=lambda run: math.inf if run[1] is None else run[1])


def run_solvers(path, seed):
    script = [sys.executable, Path(__file__).with_name("run_pytoulbar2.py")]
    return {
        "bucketlens": run_bucketlens(path, seed),
        "toulbar2": run_best_setting(lambda k, t: ["toulbar2", path, f"-timer={t}", *SETTINGS[k]]),
        "pytoulbar2": run_best_setting(lambda k, t: [*script, path, str(t), k]),
    }


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", nargs="+", help="families")
    arguments = parser.parse_args()
    totals = defaultdict(lambda: defaultdict(float))

    def iterate_rows(directory):
        for family in arguments.only or FAMILIES:
            for name, seed in itertools.product(FAMILIES[family].split(), arguments.seeds):
                path = write_shuffled(arguments.data, name, seed, directory)
                runs = run_solvers(path, seed)
                optima = [cost for is_proved, cost, _ in runs.values() if is_proved]
                assert np.ptp(optima or [0]) < 0.01, f"{name}: the optima differ, {runs}"
                row = {"Instance": name, "Seed": seed}
                for solver, (is_proved, cost, seconds) in runs.items():
                    row[solver] = seconds if is_proved else f"no proof, {cost}"
                    seconds = seconds if is_proved else TIME_LIMIT
                    totals[family][solver] += seconds / len(arguments.seeds)
                yield row

    with tempfile.TemporaryDirectory() as directory:
        print_table(iterate_rows(directory))
    print_table({"Family": family} | seconds for family, seconds in totals.items())


if __name__ == "__main__":
    main()
