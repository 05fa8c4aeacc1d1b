"""Convert arrays indexed by pseudo-tree node to one JSON record per variable."""

from typing import Any

from bucketlens.cli.output import to_finite_or_none
lazy from bucketlens.bucket_error.columns import MOMENTS, tabulate_nodes
lazy from bucketlens.model.model import Model


def build_node_records(
    model: Model, measures: Any, counts: tuple[str, ...]
) -> list[dict[str, Any]]:
    """Return each variable's position in the tree, and the `counts` and errors of `measures`."""
    columns = {k: v.tolist() for k, v in tabulate_nodes(measures, counts, model).items()}
    return [
        {key: columns[key][index] for key in ("variable", "name", "parent", "depth", *counts)}
        | {
            error: {name: to_finite_or_none(columns[f"{error}_{name}"][index]) for name in MOMENTS}
            for error in ("absolute", "relative")
        }
        for index in range(len(columns["variable"]))
    ]
