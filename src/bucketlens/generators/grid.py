"""Grid Bayesian networks with a fraction of deterministic rows."""

import numpy as np

from bucketlens.model.model import Model


def grid(*, side: int, deterministic: float = 0.5, seed: int = 0) -> Model:
    """Generate a Bayesian network of binary variables on a square grid.

    The grid has `side` rows and `side` columns, and the parents of a variable are its neighbours
    above and to the left. `deterministic` is the probability that a row of a conditional table
    contains only 0 and 1. `seed` initialises the random number generator.

    Returns a probabilistic `Model`.
    """
    rng = np.random.default_rng(seed)
    tables = []
    for variable in range(side * side):
        row, column = divmod(variable, side)
        parents = [variable - side] * (row > 0) + [variable - 1] * (column > 0)
        shape = (2,) * len(parents)
        probability = np.round(rng.uniform(0.001, 0.999, shape), 3)
        probability = np.where(
            rng.random(shape) < deterministic, np.round(probability), probability
        )
        tables.append(([*parents, variable], np.stack([probability, 1 - probability], axis=-1)))
    return Model.from_probabilities([2] * side**2, tables, name="generated-grid")
