"""The guided heuristic against MBE-MM: nodes and total time of `solve --algorithm aobb`.

Variables are shuffled. A search that stops counts with the nodes and time that it had reached.
"""

from common import compute_geometric_mean, create_parser, print_table, read, shuffle_variables

import bucketlens as bl

GUIDED = {"partitioning": "error", "shifting_iterations": 10, "ordering_candidates": 16}
TIME_LIMIT = 10
IBOUNDS = {
    "Pedigrees": {
        "pedigree7": 12,
        "pedigree9": 10,
        "pedigree13": 16,
        "pedigree18": 6,
        "pedigree25": 6,
        "pedigree30": 8,
        "pedigree31": 16,
        "pedigree39": 4,
        "pedigree44": 10,
    },
    "Grids": {
        "50-17-5": 6,
        "50-20-5": 8,
        "75-21-5": 6,
        "75-23-5": 10,
        "75-26-5": 12,
        "90-24-5": 6,
        "90-25-5": 8,
        "90-30-5": 10,
        "90-38-5": 16,
    },
    "Proteins": {
        "pdb1btn": 2,
        "pdb1c52": 1,
        "pdb1dvo": 2,
        "pdb1jhg": 1,
        "pdb3nul": 1,
        "pdb451c": 1,
    },
}


def compare_heuristics(model, ibound, seed):
    options = {"algorithm": "aobb", "ibound": ibound, "seed": seed, "time_limit": TIME_LIMIT}
    default, guided = bl.solve(model, **options), bl.solve(model, **options, **GUIDED)
    assert guided.lower_bound <= default.cost + 1e-7
    assert default.lower_bound <= guided.cost + 1e-7
    return default, guided


def summarize_pairs(pairs):
    times = [(default.seconds["total"], guided.seconds["total"]) for default, guided in pairs]
    slow = [default / guided for default, guided in times if default > 1]
    ratios = [max(default.nodes, 1) / max(guided.nodes, 1) for default, guided in pairs]
    return {
        "Cases": len(pairs),
        "Proved": " / ".join(
            str(sum(pair[k].status == "optimal" for pair in pairs)) for k in (0, 1)
        ),
        "Fewer nodes (×)": compute_geometric_mean(ratios),
        "Least (×)": min(ratios),
        "Default over 1 s": len(slow),
        "Guided is faster in": sum(ratio > 1 for ratio in slow),
        "Speed-up there (×)": compute_geometric_mean(slow) if slow else "n/a",
        "Least speed-up (×)": min(slow, default="n/a"),
    }


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    arguments, rows = parser.parse_args(), []
    for family, ibounds in IBOUNDS.items():
        pairs = [
            compare_heuristics(shuffle_variables(read(arguments.data, name), seed), ibound, seed)
            for name, ibound in ibounds.items()
            for seed in range(1, arguments.seeds + 1)
        ]
        rows.append({"Family": family, **summarize_pairs(pairs)})
    print_table(rows)


if __name__ == "__main__":
    main()
