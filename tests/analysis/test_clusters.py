import numpy as np
import pytest
from report.samples import create_errors, create_random_parents
from scipy.sparse import coo_array, csgraph

from bucketlens.analysis.bucket_tree import BucketTree
from bucketlens.analysis.clusters import find_clusters, locate_errors, tabulate_depths

# 1 - 2 - 3 - 4 - 5 - 6, with 7 - 8 under 2, and 9 alone.
PARENTS = [-1, 0, 1, 2, 3, 4, 5, 2, 7, 0]
MEANS = [0, 0, 0.05, 1, 0.1, 0, 0.5, 0, 0.2, 0]


def test_a_tree_with_known_counts():
    errors = create_errors(PARENTS, MEANS, grey=[5, 7])
    tree = BucketTree(errors.to_frame())
    assert locate_errors(tree, "absolute", 0.1) == {
        "white": 2,
        "grey": 2,
        "coloured": 5,
        "chained": 3,
        "sampled": 0,
        "infinite": 0,
        "partitioned_leaves": 2,
        "significant": 4,
        "clusters": 3,
        "largest_cluster": 2,
        "longest_path": 2,
        "first_partitioned_depth": 1,
        "first_significant_depth": 2,
        "median_pseudo_width": 5,
        "max_pseudo_width": 5,
    }
    assert locate_errors(tree, "absolute", 0.01)["longest_path"] == 3
    assert tabulate_depths(tree.rows, "absolute")[2:4].to_numpy().tolist() == [
        [2, 2, 2, 1, 1],
        [3, 2, 2, 2, pytest.approx(0.3)],
    ]


@pytest.mark.parametrize("parents", [[-1], PARENTS])
def test_without_error_there_is_nothing_to_locate(parents):
    errors = create_errors(parents, np.zeros(len(parents)))
    counts = locate_errors(BucketTree(errors.to_frame()), "absolute", 0.1)
    assert (counts["white"], counts["clusters"], counts["longest_path"]) == (len(parents) - 1, 0, 0)
    assert counts["first_significant_depth"] is None
    assert tabulate_depths(errors.to_frame(), "absolute")["buckets"].sum() == len(parents) - 1


@pytest.mark.parametrize("seed", range(10))
def test_clusters_are_the_connected_components(seed):
    rng = np.random.default_rng(seed)
    parents = np.array(create_random_parents(rng, 80))
    means = rng.random(80) * (rng.random(80) < 0.6) * (parents >= 0)
    members = means > 0
    children = np.flatnonzero(members & members[parents])
    graph = coo_array((np.ones(len(children)), (parents[children], children)), (80, 80))
    _, labels = csgraph.connected_components(graph, directed=False)
    distances = csgraph.shortest_path(graph.tocsr())
    expected = []
    for label in set(labels[members]):
        nodes = np.flatnonzero(labels == label)
        within = distances[np.ix_(nodes, nodes)]
        expected.append((nodes[0] - 1, len(nodes), within[np.isfinite(within)].max() + 1))
    clusters = find_clusters(BucketTree(create_errors(parents, means).to_frame()), means, members)
    assert sorted((c.top_variable, c.buckets, c.longest_path) for c in clusters) == sorted(expected)
