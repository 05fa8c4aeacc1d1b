"""Summarise each bucket's errors with a plug-in function."""

import numpy as np

from bucketlens.bucket_error.evaluation import DEFAULT_SAMPLES
from bucketlens.bucket_error.tables import error_table
from bucketlens.exceptions import InputError
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.runtime.arrays import Floats
from bucketlens.runtime.plugins import Plugin, get_plugin_name, load_plugin
from bucketlens.runtime.progress import show_progress


@show_progress("evaluating metrics")
def evaluate_metrics(
    heuristic: Heuristic, metrics: list[Plugin], *, samples: int = DEFAULT_SAMPLES, seed: int = 0
) -> dict[str, Floats]:
    """Apply each of `metrics` to the finite absolute errors of every bucket of `heuristic`.

    A metric maps a one-dimensional array to a finite number. It is a function, `"module:function"`
    or a registered name. `samples` and `seed` are as in `evaluate_errors`.

    Returns an array by pseudo-tree node under each metric's name, with 0 where a bucket has no such
    entry. Raises `InputError` if a metric cannot be loaded, fails or shares its name with another.
    """
    functions = {get_plugin_name(m): load_plugin("metric", m, _convert_value) for m in metrics}
    if len(functions) < len(set(metrics)):
        raise InputError("two metrics have the same name")
    plan = heuristic.plan
    values = {name: np.zeros(len(plan.tree)) for name in functions}
    for node in np.flatnonzero(plan.mini_buckets > 1) if functions else ():
        variable = int(plan.tree.variable[node])
        errors = error_table(heuristic, variable, samples=samples, seed=seed).absolute
        if (is_finite := np.isfinite(errors)).any():
            for name, function in functions.items():
                values[name][node] = function(errors[is_finite])  # a copy, which it may change
    return values


def _convert_value(result: float, _errors: Floats) -> float:
    if np.ndim(result) or not np.isfinite(result):
        raise ValueError(f"it must return one finite number, not {result!r:.40}")
    return float(result)
