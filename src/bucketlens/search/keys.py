"""The key of a subproblem: its node and the full assignment of its context."""

from typing import Any, NamedTuple

from bucketlens.minibucket.buckets import Offsets
from bucketlens.model.network import allocate_zeros
from bucketlens.ordering.pseudo_tree import PseudoTree
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_inline, compile_kernel

_NODE_BITS = 24


class KeyLayout(NamedTuple):
    """A key is two mixed-radix words of context values; the second's low bits hold the node."""

    spans: Ints  # [node, 3]: where the first word's terms start, and each word's end; 0 if uncached
    contexts: Ints
    weights: Ints


def build_key_layout(tree: PseudoTree) -> KeyLayout:
    # A context that contains the parent and the parent's context recurs only when the parent's
    # does, so caching it is redundant.
    can_recur = (tree.context_size > 0) & (tree.context_size <= tree.context_size[tree.parent])
    spans, weights = _compute_key_weights(tree.context_start, tree.contexts, tree.domain, can_recur)
    return KeyLayout(spans, tree.contexts, weights)


@compile_kernel
def _compute_key_weights(
    start: Ints, contexts: Ints, domain: Ints, can_recur: Any
) -> tuple[Ints, Ints]:
    """Return the `spans` and `weights` of a `KeyLayout`, for `contexts` with offsets `start`.

    `domain` and `can_recur` are indexed by node. A context that needs over two words is not cached.
    """
    spans, weights = allocate_zeros(3 * len(domain)), allocate_zeros(len(contexts))
    for node in range(len(domain)):
        k = start[node]
        for word in range(2):
            weight = 1 << (_NODE_BITS * word)
            while k < start[node + 1] and weight <= (1 << 62) // domain[contexts[k]]:
                weights[k] = weight
                weight *= domain[contexts[k]]
                k += 1
            spans[3 * node + 1 + word] = k
        spans[3 * node] = start[node]
        if not can_recur[node] or k == start[node] or k < start[node + 1]:
            spans[3 * node + 2] = 0
    return spans, weights


@compile_inline
def is_cacheable(keys: KeyLayout, node: int) -> bool:
    return bool(keys.spans[3 * node + 2] > 0)


@compile_inline
def compute_context_key(keys: KeyLayout, node: int, values: Offsets) -> tuple[int, int]:
    key_low, key_high = 0, node
    for k in range(keys.spans[3 * node], keys.spans[3 * node + 1]):
        key_low += keys.weights[k] * values[keys.contexts[k]]
    for k in range(keys.spans[3 * node + 1], keys.spans[3 * node + 2]):
        key_high += keys.weights[k] * values[keys.contexts[k]]
    return key_low, key_high
