import pytest
from format_samples import SAMPLES, UAI, assert_tables

from bucketlens.exceptions import InputError
from bucketlens.formats.orderings import read_ordering
from bucketlens.formats.reading import read
from bucketlens.formats.results import read_result, write_result
from bucketlens.formats.writing import write_uai


@pytest.fixture
def model(write_file):
    """Domains 2 3 1 2, with variable 0 observed: 1 and 3 are free."""
    return read(write_file("m.uai", UAI)).observe({0: 1})


@pytest.mark.parametrize("output_name", ["out.uai", "out.LG", "out.uai.gz", "out.lg.xz"])
@pytest.mark.parametrize("name", ["m.uai", "m.erg", "m.wcsp", "m.cfn"])
def test_models_and_evidence_round_trip(write_file, tmp_path, name, output_name):
    text, tables = SAMPLES[name]
    model = read(write_file(name, text)).observe({1: 2})
    write_uai(model, tmp_path / output_name, comment="two\nlines")
    reloaded = read(tmp_path / output_name)
    assert_tables(reloaded, tables)
    assert reloaded.evidence.tolist() == model.evidence.tolist()


def test_large_costs_need_logarithms(write_file, tmp_path):
    with pytest.raises(InputError, match=r"write an \.LG file"):
        write_uai(read(write_file("m.LG", SAMPLES["m.LG"][0])), tmp_path / "out.uai")


def test_a_conflicting_evidence_file_is_rejected_and_preserved(write_file, tmp_path, model):
    evidence_path = write_file("out.uai.evid", "1 0 0")
    with pytest.raises(InputError, match="its evidence differs"):
        write_uai(model, tmp_path / "out.uai")
    assert evidence_path.read_text() == "1 0 0"


def test_result_file(tmp_path, model):
    (link := tmp_path / "link").symlink_to(tmp_path / "m.MPE")
    write_result([1, 2, 0, 1], link)
    assert (tmp_path / "m.MPE").read_text() == "MPE\n4 1 2 0 1\n"


@pytest.mark.parametrize(
    "text",
    [
        "MPE\n4 1 2 0 1\n",
        "\ufeff# found\r\nmap\r\n4\t1 2 0 1",
        "MPE\n4 0 0 0 0\n-BEGIN-\n4 0 1 0 0\n-BEGIN-\n4 1 2 0 1\n# -BEGIN-",
        "MPE\n1\n4 1 2 0 1\n",
        "1 2 0 1\n",
        "s -3.25 4 1 2 0 1\n",
        "Time elapsed: 0 seconds\nu 9 9 -4.5\ns -3.25 4 1 2 0 1\r\n------\n",
        "x0=1 x1=v2 3=1",
        '{"solution": [{"variable": 3, "value": 1}, {"variable": 1, "value": 2}]}',
        '{"status": "optimal", "assignment": [1, 2, 0, 1]}',
    ],
)
def test_results_are_read(write_file, model, text):
    assert read_result(write_file("r", text), model).tolist() == [1, 2, 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MPE\n4 1 2 0", "line 2: expected the number of variables, 4"),
        ("MPE\n3 1 2 0", "line 2: expected the number of variables, 4"),
        ("MPE\n4 1 3 0 1", "line 2: variable 1 has no value 3"),
        ("MAR\n4 1 2 0 1", "line 1: .* found 'MAR'"),
        ("s -3.25 3 1 2 0", "line 1: expected the number of variables, 4"),
        ("x1=2", "variable '3' has no value"),
        ("x1=2\nx1=0 x3=0", "line 2: variable 'x1' is given two values"),
        ("x1=3 x3=0", "line 1: variable 'x1': value 3 does not exist"),
        ('{"assignment": null}', "no assignment"),
    ],
)
def test_invalid_results_raise_input_error(write_file, model, text, message):
    with pytest.raises(InputError, match=message):
        read_result(write_file("r", text), model)


@pytest.mark.parametrize("text", ["wind=calm rain=yes level=2", "yes 2 calm", "yes v2 calm\n"])
def test_results_by_label(write_file, text):
    model = read(write_file("m.cfn", SAMPLES["m.cfn"][0]))
    assert read_result(write_file("r", text), model).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("text", "dialect", "expected"),
    [
        ("3 0 2 1", None, [3, 0, 2, 1]),
        ("[3, 1]", None, [3, 1]),
        ("4 3 0 2 1", "pygms", [3, 0, 2, 1]),
        ("3 0 2 1", "toulbar2", [3, 0, 2, 1]),
        ("# in the numbering of the file\n4\n3 0 2 1", "daoopt", [3, 0, 2, 1]),
        ("# without variable 3, which is in no table\n1\n0", "daoopt", [3, 1]),
        ("# daoopt ordering\n2\n1 0", "daoopt", [3, 1]),
    ],
)
def test_orderings(write_file, model, text, dialect, expected):
    assert read_ordering(write_file("o", text), model, dialect).tolist() == expected


@pytest.mark.parametrize(
    ("text", "dialect", "message"),
    [
        ("1\n3\n1", None, "line 3: variable 1 is listed twice"),
        ("0 1 2", None, "variable 3 is missing"),
        ("4 3 0 2 1", None, "variable 4 does not exist .* name the ordering format"),
        ("# made by daoopt\n2\n1 0", None, "looks like daoopt's"),
        ("3 1", "pygms", "starts with the count"),
    ],
)
def test_invalid_orderings_raise_input_error(write_file, model, text, dialect, message):
    with pytest.raises(InputError, match=message):
        read_ordering(write_file("o", text), model, dialect)
