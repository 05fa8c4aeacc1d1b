"""Eliminate by substitution each variable that is a function of another variable."""

import math

import numpy as np

from bucketlens.model.network import Network, allocate_zeros
from bucketlens.model.reduction import Reduction
from bucketlens.model.substitution import Substitution, apply_substitution
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_kernel


def eliminate_functional(reduction: Reduction) -> Reduction:
    network = reduction.network
    target, start, values = _find_dependencies(network)
    is_replaced = target != np.arange(len(target))
    if not is_replaced.any():
        return reduction
    step = Substitution(np.where(is_replaced, 1, network.domains), target, start, values)
    return reduction.append_step(apply_substitution(network, step), step)


@compile_kernel
def _find_dependencies(network: Network) -> tuple[Ints, Ints, Ints]:
    """Find binary tables of `network` that allow at most one value of x for each value of y.

    Returns the `target`, `start` and `values` of the `Substitution` that replaces each such x.
    """
    domains, scope_start, scopes, cost_start, costs = network
    variable_count = len(domains)
    # role: 0 if unused, 1 if the variable is a target, 2 if it is replaced.
    target, start, role = (
        allocate_zeros(variable_count),
        allocate_zeros(variable_count + 1),
        allocate_zeros(variable_count),
    )
    capacity = 0
    for variable in range(variable_count):
        target[variable] = variable
        capacity += 2 * domains[variable]
    image_start, image, end = allocate_zeros(variable_count), allocate_zeros(capacity), 0
    for table in range(len(scope_start) - 1):
        for side in range(2 * (scope_start[table + 1] - scope_start[table] == 2)):
            x, y = scopes[scope_start[table] + side], scopes[scope_start[table] + 1 - side]
            # y replaces x in its tables, so the domain of y must not be much larger.
            if role[x] or role[y] == 2 or domains[y] > 2 * domains[x]:
                continue
            x_stride, y_stride = (1, domains[x]) if side else (domains[y], 1)
            support_count = 0
            for j in range(domains[y]):
                image[end + j] = support_count = 0
                for i in range(domains[x]):
                    if costs[cost_start[table] + i * x_stride + j * y_stride] < math.inf:
                        image[end + j] = i
                        support_count += 1
                if support_count > 1:
                    break
            if support_count <= 1:
                target[x], role[x], role[y], image_start[x] = y, 2, 1, end
                end += domains[y]
    for variable in range(variable_count):
        start[variable + 1] = start[variable] + domains[target[variable]]
    values = allocate_zeros(start[variable_count])
    for variable in range(variable_count):
        for j in range(domains[target[variable]]):
            values[start[variable] + j] = (
                image[image_start[variable] + j] if role[variable] == 2 else j
            )
    return target, start, values
