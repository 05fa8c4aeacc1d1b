import bz2
import gzip
import lzma
import math

import numpy as np
import pytest
from format_samples import CFN, ERGO, SAMPLES, UAI, WCSP, assert_tables
from hypothesis import given
from hypothesis import strategies as st

from bucketlens.formats.paths import find_evidence_file, get_model_name, is_model_file
from bucketlens.formats.reading import read
from bucketlens.formats.scanner import VALUES, scan_numbers

TEXT_VARIANTS = {
    "as is": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: ("# note\n" + text).replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "no last newline": lambda text: text.rstrip(),
    "comments": lambda text: "# café 1 2\n" + text.replace("\n", " # 3 x\n"),
    "upper case": lambda text: text.upper(),
    "lower case": lambda text: text.lower(),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("name", SAMPLES)
def test_tables_are_independent_of_whitespace_comments_and_case(write_file, name, variant):
    text, tables = SAMPLES[name]
    assert_tables(read(write_file(name, TEXT_VARIANTS[variant](text))), tables)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", SAMPLES)
def test_utf16_with_a_byte_order_mark(write_file, name, encoding):
    text, tables = SAMPLES[name]
    assert_tables(read(write_file(name, f"\ufeff{text}".encode(encoding))), tables)


@pytest.mark.parametrize(
    "name", ["m.uai", "m.LG", "m.wcsp", "keywords.wcsp", "m.cnf", "m.wcnf", "m.qpbo"]
)
def test_c_comment_lines(write_file, name):
    text, tables = SAMPLES[name]
    assert_tables(
        read(write_file(name, "c one 1\n" + text.replace("\n", "\nc 2 two\nc\n"))), tables
    )


@pytest.mark.parametrize(("suffix", "codec"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
@pytest.mark.parametrize("name", SAMPLES)
def test_compressed_files(write_file, name, suffix, codec):
    text, tables = SAMPLES[name]
    model = read(write_file(name + suffix, codec.compress(text.encode())))
    assert_tables(model, tables)
    assert model.name == name.partition(".")[0]


def test_names_units_and_sense(write_file):
    ergo, wcsp, cfn = (
        read(write_file(*f)) for f in [("m.erg", ERGO), ("m.wcsp", WCSP), ("m.cfn", CFN)]
    )
    assert ergo.variable_names == ("c", "7")
    assert ergo.value_names == (("no", "yes"), ("1", "inf", "élevé"))
    assert cfn.variable_names == ("rain", "level", "wind")
    assert cfn.value_names == (("no", "yes"), (), ("calm", "gale"))
    assert (ergo.probabilistic, wcsp.probabilistic, cfn.probabilistic) == (True, False, False)
    assert read(write_file("m.erg", ERGO.partition("/* Names")[0])).variable_names is None


def scan_text(token):
    output = np.empty(2)
    count, _, _ = scan_numbers(np.frombuffer(token.encode(), np.uint8), 0, output, VALUES)
    return output[:count].tolist()


@given(st.integers(-(10**15) + 1, 10**15 - 1), st.integers(0, 15), st.integers(-7, 7))
def test_short_decimals_are_exact(digits, decimals, exponent):
    token = f"{abs(digits):016d}"
    token = f"{'-' * (digits < 0)}{token[: 16 - decimals]}.{token[16 - decimals :]}e{exponent}"
    assert scan_text(token) == [float(token)]


@given(st.floats(allow_nan=False, allow_subnormal=False), st.sampled_from(["", ".30e", ".340f"]))
def test_long_decimals_are_close(value, style):
    if abs(value) < 1e308:
        assert scan_text(format(value, style)) == [pytest.approx(value, rel=1e-15, abs=0)]


@pytest.mark.parametrize(
    "token", ["nan", "1e", "1e+", "-", ".", "1.2.3", "0,5", "1x", "1c", "infi"]
)
def test_non_numeric_tokens_are_not_scanned(token):
    assert scan_text(token) == []


def test_probabilities_beyond_the_range_of_floats(write_file):
    text = f"MARKOV 1 5 2 1 0 0 5 1e-400 0.{'0' * 499}2 0e-999 3e400 1e-320 1 1e-1000"
    powers = [-400, -500 + math.log10(2), -math.inf, 400 + math.log10(3), -320, -1000]
    np.testing.assert_allclose(
        read(write_file("m.uai", text)).network.costs, -np.log(10) * np.array(powers)
    )


def test_wcsp_total_at_the_bound_is_forbidden(write_file):
    model = read(write_file("m.wcsp", "c 2 2 2 10\n2 2\n1 0 4 1 1 5\n1 1 5 0\n"))
    assert (model.score([0, 0]), model.score([1, 0])) == (9, math.inf)


def test_wcsp_bound_above_the_exact_integer_range(write_file):
    bound = 2**63 - 1
    model = read(
        write_file("m.wcsp", f"big 1 3 1 {bound}\n3\n1 0 {bound} 2 0 {2**53 - 1} 1 {bound + 1}\n")
    )
    assert model.network.costs.tolist() == [2**53 - 1, math.inf, math.inf]
    model = read(write_file("m.wcsp", f"big 1 2 1 {bound}\n2\n1 0 0 1 0 {bound - 1}\n"))
    assert model.network.costs.tolist() == [float(bound), 0]


def format_cfn(mustbe, variables, functions):
    return f"{{problem {{mustbe {mustbe}}} variables {variables} functions [{functions}]}}"


def test_cfn_bound_is_on_the_total(write_file):
    tables = "{scope [0] costs [0.1 0 5]} {scope [1] costs [0.7 -4.5]}"
    model = read(write_file("m.cfn", format_cfn("<0.8", "[3 2]", tables)))
    assert [model.score(x) for x in ([0, 0], [1, 0], [2, 1])] == [math.inf, 0.7, 0.5]
    assert model.variable_names is None


def test_cfn_maximises(write_file):
    model = read(write_file("m.cfn", format_cfn(">-1", "[3]", "{scope [0] costs [2.5 -1 -inf]}")))
    assert model.maximise
    assert [model.score([x]) for x in range(3)] == [2.5, -math.inf, -math.inf]


def test_cfn_names_are_json_strings(write_file):
    model = read(
        write_file("m.cfn", format_cfn("<1", r'{"a \"b\": [#": ["\u00e9", "1 2"], "5": 2}', ""))
    )
    assert model.variable_names == ('a "b": [#', "5")
    assert model.value_names == (("é", "1 2"), ())


@pytest.mark.parametrize(
    ("text", "sample", "expected"),
    [
        ("2 1 2 3 0", None, [-1, 2, -1, 0]),
        ("1\n2 1 2 3 0", None, [-1, 2, -1, 0]),
        ("/* Evidence */\r\n2\r\n0 1\r\n0 1", None, [1, -1, -1, -1]),
        ("2\n1 0 1\n2 1 1 3 1", 1, [-1, 1, -1, 1]),
        ("2\n1 0 1\n0\n", 0, [1, -1, -1, -1]),
        ("2\n1 0 1\n0\n", 1, [-1] * 4),
        ("2\r\n1\r\n0 1\r\n0\r\n", 0, [1, -1, -1, -1]),
        ("2 1 0 1 0", 0, [1, -1, -1, -1]),
        ("2\n0 1\n3 0\n", 0, [1, -1, -1, 0]),
        ("2\n0\n1\n3\n0\n", None, [1, -1, -1, 0]),
        ("2 0 1 3 0", 0, [1, -1, -1, 0]),
        ("0", None, [-1] * 4),
        ("1 0", None, [-1] * 4),
    ],
)
def test_evidence_formats(write_file, text, sample, expected):
    write_file("m.uai.evid", text)
    assert read(write_file("m.uai", UAI), sample=sample).evidence.tolist() == expected


def test_evidence_is_found_chosen_or_ignored(write_file):
    model = write_file("m.uai.gz", gzip.compress(UAI.encode()))
    assert find_evidence_file(model) is None
    evidence_path = write_file("m.uai.evid.xz", lzma.compress(b"1 0 1"))
    assert find_evidence_file(model) == evidence_path
    assert read(model).evidence[0] == 1
    assert read(model, evidence=write_file("other", "1 0 0")).evidence[0] == 0
    assert read(model, evidence=False).evidence[0] == -1
    assert not is_model_file(evidence_path)
    assert get_model_name("a/grid.f10.UAI.gz") == "grid.f10"


def test_cfn_accepts_comments_float_sizes_and_extra_fields(write_file):
    text = CFN.replace('"level": 3', '"level": 3.0').replace('"name"', '"remarks": [1], "name"')
    assert_tables(read(write_file("m.cfn", "// exported\n" + text)), SAMPLES["m.cfn"][1])
