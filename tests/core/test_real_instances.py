import csv

import pytest

from bucketlens.formats.reading import read
from bucketlens.solver.solve import solve


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pedigree9", {}),
        ("pedigree13", {}),
        ("90-38-5", {}),
        ("pdb3nul", {}),
        ("503", {}),
        ("pedigree18", {"algorithm": "aobb", "ibound": 12, "rotate": True}),
        ("75-20-5", {"algorithm": "aobb", "ibound": 10, "lookahead": 4}),
        ("50-16-5", {"algorithm": "best-first", "ibound": 10}),
        ("pdb1aac", {"algorithm": "aobb", "ibound": 2, "lookahead": 2}),
    ],
)
def test_optima_match_the_reference(shared, name, options):
    with (shared / "reference.tsv").open() as file:
        [row] = [row for row in csv.DictReader(file, delimiter="\t") if row["name"] == name]
    result = solve(read(shared / "instances" / row["family"] / f"{name}.uai"), **options)
    assert result.status == "optimal"
    assert result.cost == pytest.approx(float(row["cost"]), abs=1e-6)
