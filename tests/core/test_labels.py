"""Variables and values by label, and paths as arguments of the API."""

import numpy as np
import pytest

import bucketlens
from bucketlens.exceptions import InputError
from bucketlens.model.model import Model


@pytest.mark.parametrize(
    ("labels", "value", "expected"),
    [
        ([True, False], True, 0),
        ([True, False], np.False_, 1),
        ([True, False], 1, 0),
        (["true", "false"], True, 0),
        ([1, 0], True, 0),
        ([1, 2, 3], 1, 0),
        ([1, 2, 3], np.int64(3), 2),
        ([1, 2, 3], 2.0, 1),
        (["1", "2", "3"], 1, 0),
        (np.array([1.0, 0.1]), 1, 0),
        ([1, 0.1], 0.1, 1),
        (range(10, 13), 11, 1),
        ([(0, 1), (1, 0)], (1, 0), 1),
        (["no", "yes"], 1, 1),
        (2, True, 1),
    ],
)
def test_label_takes_precedence_over_index(labels, value, expected):
    assert Model.from_costs({"x": labels}, []).observe({"x": value}).evidence == [expected]


@pytest.mark.parametrize(
    ("labels", "value"), [(["yes", "no"], True), ([1, 2, 3], "0"), (["01", "1.0"], 1), (2, None)]
)
def test_a_value_that_is_unknown_or_ambiguous_is_refused(labels, value):
    with pytest.raises(InputError, match="evidence on variable x: value"):
        Model.from_costs({"x": labels}, []).observe({"x": value})


def test_numeric_variable_name_takes_precedence_over_index():
    model = Model.from_costs({1: 2, 2: 3}, [([1], [5, 0]), ([2], [0, 1, 2])]).observe({2: 2})
    assert bucketlens.solve(model).named_assignment == {"1": "1", "2": "2"}


def test_duplicate_labels_are_refused():
    with pytest.raises(InputError, match="two with the same label"):
        Model.from_costs({"x": [1, "1"]}, [])


def test_a_result_has_the_names_only_if_the_model_does():
    named = bucketlens.solve(Model.from_costs({"x": ["a", "b"]}, [(["x"], [1, 0])]))
    assert named.named_assignment == named.to_dict()["named_assignment"] == {"x": "b"}
    unnamed = bucketlens.solve(Model.from_costs([2], []))
    assert unnamed.named_assignment is None and "named_assignment" not in unnamed.to_dict()


def test_path_is_read_or_rejected_with_a_hint(tmp_path):
    (path := tmp_path / "m.uai").write_text("MARKOV 1 2 1 1 0 2 0.25 1")
    assert bucketlens.solve(path).assignment == bucketlens.solve(str(path)).assignment == [1]
    (evidence := tmp_path / "e").write_text("1 0 0")
    (ordering := tmp_path / "o").write_text("1 0")
    options = {"evidence": evidence, "ordering": ordering, "ordering_format": "pygms"}
    assert bucketlens.solve(path, cache="1M", **options).assignment == [0]
    assert bucketlens.bucket_errors(str(path), 1).lower_bound == 0
    with pytest.raises(InputError, match=r"not str: use bucketlens\.read"):
        bucketlens.find_ordering(str(path))
