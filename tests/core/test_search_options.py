import math
from dataclasses import fields

import numpy as np
import pytest

from bucketlens.exceptions import InputError
from bucketlens.search.options import SearchOptions


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("algorithm", "auto"),
        ("lookahead", -1),
        ("lookahead", 1.5),
        ("lookahead", "deep"),
        ("lookahead", None),
        ("error", "squared"),
        ("statistic", "median"),
        ("threshold", -0.1),
        ("threshold", math.nan),
        ("threshold", None),
        ("quantile", 1.1),
        ("quantile", math.nan),
        ("cache_bytes", -1),
        ("cache_bytes", "1G"),
        ("node_limit", -1),
        ("node_limit", 2**63),
    ],
)
def test_invalid_value_is_rejected_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name}: {value!r} is "):
        SearchOptions(**{name: value})


def test_range_limits_and_numpy_scalars_are_accepted():
    SearchOptions(lookahead=0, threshold=0, quantile=0, cache_bytes=0, node_limit=0)
    SearchOptions(lookahead=np.int64(2), quantile=np.float32(1), node_limit=2**63 - 1)


def test_threshold_and_quantile_are_mutually_exclusive():
    with pytest.raises(InputError, match="not both"):
        SearchOptions(threshold=1, quantile=0.5)


def test_every_field_has_a_description():
    assert all(option.metadata["description"] for option in fields(SearchOptions))
