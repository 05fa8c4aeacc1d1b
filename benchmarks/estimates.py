"""`estimate` against the real nodes and time of `solve --algorithm aobb`, on shuffled instances."""

from common import create_parser, print_table, read, shuffle_variables

import bucketlens as bl

MIN_NODES, MAX_NODES = 10**7, 10**8
IBOUNDS = {
    "pedigree13": [12, 14, 16, 20],
    "pedigree25": [2, 3, 4, 8],
    "pedigree31": [12, 14, 16, 20],
    "pedigree34": [12, 14, 16, 20],
    "pedigree41": [12, 14, 16, 20],
    "pedigree42": [3, 4, 6, 10],
    "50-17-5": [3, 4, 6, 14],
    "75-21-5": [4, 5, 8, 14],
    "75-26-5": [8, 10, 14, 20],
    "90-25-5": [4, 6, 10, 16],
    "90-38-5": [12, 14, 16, 20],
    "pdb1dvo": [1, 2, 3],
    "pdb1jhg": [1, 2, 3],
    "or_chain_178.fg": [10, 14, 18, 22],
    "404": [2, 6, 10, 16],
    "Grids_15": [8, 12, 16, 20],
}


def measure_instance(model, ibounds, seed):
    """Return the estimate's rows with the real results, and the recommended i-bound."""
    options = {"ordering": bl.find_ordering(model, seed=seed, tries=200), "seed": seed}
    estimate = bl.estimate(model, ibounds, **options)
    for row in estimate.ibounds:
        result = bl.solve(
            model, algorithm="aobb", ibound=row["ibound"], node_limit=MAX_NODES, **options
        )
        row |= {"nodes": result.nodes, "seconds": result.seconds["total"]}
        row["is_proved"] = result.status == "optimal"
    return estimate.ibounds, estimate.recommended_ibound


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    arguments, rows, time_ratios = parser.parse_args(), [], []
    for name, ibounds in IBOUNDS.items():
        model = shuffle_variables(read(arguments.data, name), arguments.seed)
        own, recommended = measure_instance(model, ibounds, arguments.seed)
        rows += ({"name": name} | row for row in own if row["nodes"] >= MIN_NODES)
        seconds = {row["ibound"]: row["seconds"] for row in own if row["is_proved"]}
        if seconds:
            time_ratios.append(seconds.get(recommended, float("inf")) / min(seconds.values()))
    keys = ("name", "ibound", "is_proved", "nodes", "estimated_nodes", "min_nodes", "max_nodes")
    print_table([{key: row[key] for key in keys} for row in rows])
    proved = [row for row in rows if row["is_proved"]]
    stopped = [row for row in rows if not row["is_proved"]]
    summary = {
        "Proved cases": len(proved),
        "Within 5×": sum(0.2 <= row["estimated_nodes"] / row["nodes"] <= 5 for row in proved),
        "Within the range": sum(
            row["min_nodes"] <= row["nodes"] <= row["max_nodes"] for row in proved
        ),
        "Stopped cases": len(stopped),
        "Known to be 5× too low": sum(5 * row["estimated_nodes"] < row["nodes"] for row in stopped),
        "Recommendations": len(time_ratios),
        "Within 2×": sum(ratio <= 2 for ratio in time_ratios),
    }
    print_table([summary])


if __name__ == "__main__":
    main()
