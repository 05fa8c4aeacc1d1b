from pathlib import Path

import numpy as np
import pytest
from xopen import xopen

from bucketlens.formats.reading import read
from bucketlens.generators.grid import grid
from bucketlens.generators.instances import write_instances
from bucketlens.generators.pedigree import pedigree
from bucketlens.generators.protein import protein
from bucketlens.solver.solve import solve

ROOT = Path(__file__).parents[2]
INSTANCES = ROOT / "instances"


@pytest.mark.parametrize("directory", ["instances", "studies/linkage"])
def test_committed_instances_match_the_generators(tmp_path, directory):
    paths = write_instances(tmp_path, linkage=directory != "instances")
    assert len(paths) == 3
    for path in paths:
        committed_path = ROOT / directory / path.name
        with xopen(committed_path) as file:
            assert "# Generated, not real data" in file.read()
        for actual, expected in zip(read(path).network, read(committed_path).network, strict=True):
            np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_a_grid_is_a_partly_deterministic_bayesian_network():
    tables = [np.exp(-costs) for _, costs in grid(side=20, deterministic=0.75).tables()]
    rows = np.concatenate([table.reshape(-1, 2) for table in tables])
    np.testing.assert_allclose(rows.sum(axis=1), 1)
    assert (rows.max(axis=1) == 1).mean() == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_pedigree_solutions_inherit_the_selected_parental_allele(seed):
    model = pedigree(couples=3, loci=2, seed=seed)
    values = solve(model).assignment
    inheritance = [scope for scope, _ in model.tables() if len(scope) == 4]
    assert inheritance
    for paternal, maternal, selector, child in inheritance:
        assert values[child] == values[(paternal, maternal)[values[selector]]]


def test_a_protein_is_pairwise_with_large_domains():
    model = protein(residues=15)
    assert {len(scope) for scope, _ in model.tables()} == {1, 2}
    assert model.domains.max() >= 27
    assert solve(model).status == "optimal"
