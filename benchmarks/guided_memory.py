"""Does measured bucket error tell which mini-buckets should get the memory?

Each scheme gives some buckets larger messages than the rest, within the bytes of a uniform plan.
The measure is AND nodes to a proof, relative to that plan, so the run repeats exactly.
"""

import numpy as np
from common import compute_geometric_mean, create_parser, print_table, read

import bucketlens as bl
from bucketlens.minibucket.plan import plan_by_entry_limit

NAMES = ["pedigree7", "pedigree9", "pedigree13", "pedigree31", "pedigree34", "pedigree41"]
NAMES += ["pedigree44", "75-25-5", "75-26-5", "90-50-5"]
ENTRY_LIMIT_FACTOR = 4


def iterate_schemes(reduction, tree, max_entries):
    """Yield each scheme's name and bucket mask, from a trial at a quarter of `max_entries`."""
    trial = bl.eliminate(
        reduction.model, plan_by_entry_limit(reduction.network, tree, max_entries / 4)
    )
    errors = bl.evaluate_errors(trial, samples=1000)
    options = bl.SearchOptions(record_visits=True, node_limit=100_000)
    visits = bl.search_model(reduction, trial, options).visits
    uniform_error = errors.absolute.mean + errors.infinite_entries / np.maximum(errors.entries, 1)
    visited_error = visits.absolute.mean * visits.absolute.count + visits.infinite
    for name, error in (("uniform error", uniform_error), ("error met", visited_error)):
        is_above_median = error > np.quantile(error[error > 0], 0.5)
        yield f"{name}, by bucket", is_above_median
        # A bucket's partition depends on the messages of its neighbours in the tree.
        ancestor_error = error + error[tree.parent] + error[tree.parent[tree.parent]]
        region_error = ancestor_error + np.bincount(tree.parent[1:], error[1:], len(tree))
        yield f"{name}, by region", region_error > np.quantile(region_error[region_error > 0], 0.5)


def count_nodes(reduction, plan):
    options = bl.SearchOptions(node_limit=20_000_000)
    return bl.search_model(reduction, bl.eliminate(reduction.model, plan), options).nodes


def main():
    data_directory, ratios = create_parser(__doc__).parse_args().data, {}
    for name in NAMES:
        reduction = bl.simplify_model(read(data_directory, name))
        max_entries = 2**14 if name.startswith("pedigree") else 2**10
        for seed in range(2):
            order = bl.find_ordering(reduction.model, method="sweep", tries=200, seed=seed)
            tree = bl.pseudo_tree(reduction.model, order)
            uniform_plan = plan_by_entry_limit(reduction.network, tree, max_entries)
            baseline = count_nodes(reduction, uniform_plan)
            for scheme, is_enlarged in iterate_schemes(reduction, tree, max_entries):
                limits = np.where(is_enlarged, ENTRY_LIMIT_FACTOR, 1.0) * max_entries
                while (
                    plan := plan_by_entry_limit(reduction.network, tree, limits)
                ).bytes > uniform_plan.bytes:
                    limits /= 2**0.25
                ratios.setdefault(scheme, []).append(count_nodes(reduction, plan) / baseline)
    print_table(
        [
            {
                "Buckets favoured by": scheme,
                "Nodes against even limits": compute_geometric_mean(values),
                "Fewer nodes in": f"{sum(v < 1 for v in values)} of {len(values)}",
            }
            for scheme, values in ratios.items()
        ]
    )


if __name__ == "__main__":
    main()
