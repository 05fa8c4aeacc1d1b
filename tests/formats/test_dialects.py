"""UAI files as pgmpy and pyAgrum write them, against those libraries' own probabilities."""

import itertools
import math

import numpy as np
import pyagrum
import pytest

from bucketlens.exceptions import InputError
from bucketlens.formats.reading import read

STANDARD = """BAYES
3
2 2 2
3
1 0{}
1 1{}
3 0 1 2{}

2
{indent}0.3 0.7
2
{indent}0.6 0.4
8
{indent}0.1 0.9
{indent}0.2 0.8
{indent}0.3 0.7
{indent}0.4 0.6
"""


def create_structure(seed):
    """Return domain sizes, and each variable's parents in a random order."""
    rng = np.random.default_rng(seed)
    return rng.integers(2, 5, 5).tolist(), [rng.permutation(k)[:3].tolist() for k in range(5)]


def assert_probabilities(model, get_probability):
    for values in itertools.product(*map(range, model.domains)):
        assert math.exp(-model.score(values)) == pytest.approx(get_probability(values), rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["BAYES", "MARKOV"])
def test_pyagrum_files(tmp_path, seed, kind):
    domains, parents = create_structure(seed)
    network = pyagrum.BayesNet() if kind == "BAYES" else pyagrum.MarkovRandomField()
    pyagrum.initRandom(seed + 1)
    for variable, size in enumerate(domains):
        network.add(f"n{variable}", size)
    for variable, parent_indices in enumerate(parents):
        if kind == "BAYES":
            network.addArcs([(parent, variable) for parent in parent_indices])
            network.generateCPT(variable)
        else:
            network.addFactor([f"n{index}" for index in [*parent_indices, variable]]).random()
    is_bayes, path = kind == "BAYES", tmp_path / "m.uai"
    (pyagrum.saveBN if is_bayes else pyagrum.saveMRF)(network, str(path))
    tables = (
        [*map(network.cpt, range(5))] if is_bayes else [*map(network.factor, network.factors())]
    )

    def get_probability(values):
        return math.prod(t[{name: values[int(name[1:])] for name in t.names}] for t in tables)

    assert_probabilities(read(path, dialect="pyagrum"), get_probability)
    text = path.read_text()
    for variant in (text, text.replace("\n", "\r\n"), text.replace(" \n", "\n")):
        path.write_bytes(variant.encode())
        with pytest.raises(InputError, match=r"m\.uai: line \d+: .*pyAgrum.* --dialect pyagrum"):
            read(path)


def test_a_pyagrum_file_whose_layout_does_not_matter_is_read(tmp_path):
    pyagrum.saveBN(pyagrum.fastBN("a[3]->b[2]->c[4]"), str(path := tmp_path / "m.uai"))
    assert (read(path).network.costs == read(path, dialect="pyagrum").network.costs).all()


@pytest.mark.parametrize("seed", range(6))
def test_pgmpy_files(tmp_path, caplog, seed):
    pytest.importorskip("pgmpy", reason="needs pgmpy, which .ci/run installs")
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.readwrite import UAIWriter

    (domains, parents), rng = create_structure(seed), np.random.default_rng(seed)
    domains.sort()  # the writer numbers variables by domain size, and then by name
    network = DiscreteBayesianNetwork([(f"n{p}", f"n{k}") for k in range(5) for p in parents[k]])
    tables = []
    for variable, parent_indices in enumerate(parents):
        sizes = [domains[parent] for parent in parent_indices]
        tables.append(rng.dirichlet(np.ones(domains[variable]), sizes))
        columns, names = (
            tables[-1].reshape(-1, domains[variable]).T,
            [f"n{p}" for p in parent_indices],
        )
        network.add_cpds(TabularCPD(f"n{variable}", domains[variable], columns, names, sizes))
    (path := tmp_path / "m.uai").write_text(str(UAIWriter(network)))

    def get_probability(values):
        return math.prod(
            t[*(values[p] for p in parents[k]), values[k]] for k, t in enumerate(tables)
        )

    assert_probabilities(read(path), get_probability)
    assert "pgmpy's table layout" in caplog.text
    assert_probabilities(read(path, dialect="pgmpy"), get_probability)
    assert (read(path, dialect="standard").network.costs != read(path).network.costs).any()


@pytest.mark.parametrize("indent", ["", " ", "  ", "\t"])
@pytest.mark.parametrize(
    "comments", [["", "", ""], [" # a", " # b", " # c"], ["       # a"] * 2 + ["   # c"]]
)
def test_commented_standard_files_are_standard(write_file, caplog, comments, indent):
    model = read(write_file("m.uai", STANDARD.format(*comments, indent=indent)))
    assert model.score([0, 1, 0]) == pytest.approx(-math.log(0.3 * 0.4 * 0.2))
    assert not caplog.text


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("0.9 0.105 0.1 0.895", 0.1),  # pgmpy's, although both layouts are close
        ("0.9 0.1 0.105 0.895", 0.1),
        ("0.33 0.2 0.66 0.8", 0.66),  # pgmpy's, rounded
        ("0.9 0.3 0.4 0.2", 0.3),  # neither
    ],
)
def test_row_sums_determine_the_layout(write_file, entries, expected):
    model = read(write_file("m.uai", f"BAYES 2 2 2 2 1 0 2 0 1 2 0.5 0.5 4 {entries}"))
    assert math.exp(-model.score([0, 1])) == pytest.approx(0.5 * expected)


@pytest.mark.parametrize("name", ["m.evid", "m.uai.query", "m.query", "m.map", "m.evid.gz"])
def test_an_unused_sibling_file_logs_a_warning(write_file, caplog, name):
    sibling_path, path = write_file(name, "1 0 1"), write_file("m.uai", "MARKOV 1 2 0")
    assert read(path).evidence.tolist() == [-1]
    [message] = caplog.messages
    assert message.startswith(f"{sibling_path}: ") and "was not used" in message
    caplog.clear()
    read(path, evidence=False)
    assert bool(caplog.messages) == ("evid" not in name)
