"""The options that choose how a heuristic is built, besides its i-bound."""

from dataclasses import dataclass
from numbers import Integral

from bucketlens.exceptions import InputError
from bucketlens.runtime.plugins import Plugin, locate_plugin

MAX_SHIFTING_ITERATIONS = 10_000
MAX_ORDERING_CANDIDATES = 1024
MAX_GROWTH = 2  # of the tables, against the first ordering's partition by scope
CANDIDATE_TRIES = 16  # for each ordering of a race


@dataclass(frozen=True)
class HeuristicOptions:
    """The keywords that `build_heuristic` describes."""

    matching: bool = True
    partitioning: Plugin = "scope"
    shifting_iterations: int = 0
    ordering_candidates: int = 1
    ordering_method: Plugin = "weighted-min-fill"

    def __post_init__(self) -> None:
        check_count("shifting_iterations", self.shifting_iterations, 0, MAX_SHIFTING_ITERATIONS)
        check_count("ordering_candidates", self.ordering_candidates, 1, MAX_ORDERING_CANDIDATES)
        if not callable(self.partitioning):
            locate_plugin("partitioning", str(self.partitioning))
        if not callable(self.ordering_method):
            locate_plugin("ordering", str(self.ordering_method))

    @property
    def has_alternatives(self) -> bool:
        """Whether several plans are built and compared."""
        return self.partitioning != "scope" or self.ordering_candidates > 1


def count_passes(shifting_iterations: int) -> int:
    """The passes over the tables that building takes: three for each iteration, and the first."""
    return 1 + 3 * shifting_iterations


def check_count(name: str, value: object, minimum: int, maximum: int) -> None:
    if not (isinstance(value, Integral) and minimum <= int(value) <= maximum):
        raise InputError(f"{name}: {value!r} is not a whole number from {minimum} to {maximum:,}")
