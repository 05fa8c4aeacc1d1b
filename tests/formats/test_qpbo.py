import itertools
import random

import pytest
from formats.toulbar2_oracle import run_toulbar2

from bucketlens.exceptions import InputError
from bucketlens.formats.reading import read

ASSIGNMENTS = list(itertools.product([0, 1], repeat=5))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("term_sign", [1, -1])
@pytest.mark.parametrize("variable_sign", [1, -1])
def test_objective_matches_the_definition_and_toulbar2(write_file, variable_sign, term_sign, seed):
    rng = random.Random(seed)
    # Integers only: toulbar2 finds no solution to some files with fractional coefficients.
    terms = [(rng.randint(1, 5), rng.randint(1, 5), rng.randint(-40, 40)) for _ in range(14)]
    lines = [(5 * variable_sign, 14 * term_sign), *terms]
    path = write_file("m.qpbo", "".join(" ".join(map(str, line)) + "\n" for line in lines))

    def compute_objective(assignment):
        x = [None, *(value if variable_sign > 0 else 1 - 2 * value for value in assignment)]
        return sum(w * x[i] if i == j else 2 * w * x[i] * x[j] for i, j, w in terms)

    model, expected = read(path), [*map(compute_objective, ASSIGNMENTS)]
    assert [*map(model.score, ASSIGNMENTS)] == expected
    assert model.maximise == (term_sign < 0)
    assignment, optimum, _ = run_toulbar2(path)
    assert model.score(assignment) == optimum == (max if model.maximise else min)(expected)


def test_spins_have_labels(write_file):
    model = read(write_file("m.qpbo", "-2 0"))
    assert model.format_assignment([0, 1]) == {"0": "+1", "1": "-1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file ends early: expected the number of variables"),
        ("2 -1.5", "line 1: expected the number of terms, found '-1.5'"),
        ("-99999999 0", "line 1: .* exceeds the limit"),
        ("2 1\n0 1 5", r"line 2: term 1: variable 0 does not exist \(there are 2, from 1\)"),
        ("2 1\n1 2 1e308", "line 2: term 1: the coefficient 1e308 is past the range"),
        ("2 2\n1 1 5\n1 2", "line 3: the file ends early: .* term 2 of 2"),
        ("2 1\n1 1 5\n1 2 3", "line 3: expected the end of the file after the header's 1 terms"),
    ],
)
def test_bad_input(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read(write_file("m.qpbo", text))
