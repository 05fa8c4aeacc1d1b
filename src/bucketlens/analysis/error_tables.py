"""The rows that one run's bucket errors add to the tables."""

import numpy as np
import pandas as pd

from bucketlens.analysis.bucket_tree import ErrorKind
from bucketlens.analysis.runs import analyze_run
from bucketlens.analysis.tables import Row, prepend_columns
from bucketlens.bucket_error.errors import BucketErrors
from bucketlens.bucket_error.histogram import HISTOGRAM_EDGES
from bucketlens.minibucket.plan import Plan
from bucketlens.model.model import Model
from bucketlens.runtime.text import escape_unprintable


def tabulate_run(
    model: Model,
    plan: Plan,
    errors: BucketErrors,
    facts: Row,
    error: ErrorKind,
    significance: float,
) -> dict[str, pd.DataFrame]:
    """Return the run's rows of each table, without their keys. `facts` are columns of `runs`."""
    buckets = errors.to_frame(model)
    buckets["name"] = buckets["name"].map(escape_unprintable)
    tables = analyze_run(buckets, errors.ibound, error, significance)
    bound = model.to_objective_value(errors.lower_bound)
    tables["runs"] = prepend_columns(
        tables["runs"],
        {
            **facts,
            "matching": errors.matching,
            "lower_bound": np.nan if model.maximise else bound,
            "upper_bound": bound if model.maximise else np.nan,
            "maximise": model.maximise,
            "probabilistic": model.probabilistic,
            "variables": model.variable_count,
            "tables": model.table_count,
            "max_domain_size": model.domains.max(initial=0),
            "induced_width": errors.tree.width,
            "height": errors.tree.height,
            "samples": errors.samples,
        },
    )
    relative = errors.relative_histogram
    nodes, bins = np.nonzero(errors.histogram + (0 if relative is None else relative))
    histograms = {
        "variable": errors.tree.variable[nodes],
        "bin": bins,
        "upper_edge": HISTOGRAM_EDGES[bins],
        "count": errors.histogram[nodes, bins],
        "relative_count": np.nan if relative is None else relative[nodes, bins],
    }
    scopes = [
        (scope[-1], index, " ".join(map(str, scope)))
        for node in range(1, len(plan.tree))
        for index, scope in enumerate(plan.get_mini_bucket_scopes(node))
    ]
    mini_buckets = pd.DataFrame(scopes, columns=["variable", "mini_bucket", "scope"])
    return tables | {
        "buckets": buckets,
        "histograms": pd.DataFrame(histograms),
        "mini_buckets": mini_buckets,
    }
