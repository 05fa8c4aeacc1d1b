"""Counter-based random numbers, so that results are independent of the thread count."""

import numpy as np

from bucketlens.runtime.jit import compile_inline


@compile_inline
def hash_counter(counter: int) -> int:
    """Hash `counter` to 63 bits with SplitMix64."""
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@compile_inline
def sample_uniform(counter: int) -> float:
    """Map `counter` to a uniform value in [0, 1)."""
    return (hash_counter(counter) >> 10) * 2.0**-53


def create_stream(seed: int, *labels: int) -> int:
    """Return the initial counter of an independent stream for `seed` and `labels`."""
    entropy = np.random.SeedSequence([seed % 2**64, *labels])
    return int(entropy.generate_state(1, np.uint64)[0]) >> 2
