"""`solve` with several models."""

import re
from pathlib import Path

import pytest
from core.oracles import build_heuristic, create_random_grid

from bucketlens.formats.writing import write_uai

NAMES = [f"grid{seed}.uai" for seed in range(6)]


@pytest.fixture
def optima(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = [create_random_grid(seed, 12 - seed, infinite_fraction=0) for seed in range(6)]
    for name, model in zip(NAMES, models, strict=True):
        write_uai(model, name)
    return [build_heuristic(model, 20).lower_bound for model in models]


@pytest.mark.parametrize("threads", [1, 4])
def test_each_model_gets_its_own_line_in_order(cli, optima, threads):
    records = cli("solve", *NAMES, "--json", "--threads", threads).json
    assert [(r["model"], r["status"]) for r in records] == [(name, "optimal") for name in NAMES]
    assert [record["cost"] for record in records] == pytest.approx(optima)
    assert set(records[0]) == set(cli("solve", NAMES[0], "--json").json)


def test_a_bad_file_stops_no_other(cli, optima):
    Path("bad.uai").write_text("MARKOV 2 2")
    output = cli("solve", "bad.uai", NAMES[0], "absent.wcsp", NAMES[1], "--json", status=2)
    assert [record["status"] for record in output.json] == ["error", "optimal"] * 2
    assert [record["cost"] for record in output.json[1::2]] == pytest.approx(optima[:2])
    assert output.notices == [f"bucketlens: {record['error']}" for record in output.json[::2]]
    assert [notice.split(": ")[1] for notice in output.notices] == ["bad.uai", "absent.wcsp"]


def test_each_model_has_its_own_evidence_and_limit(cli, optima):
    Path(f"{NAMES[1]}.evid").write_text("2 0 1 1 0")
    records = cli("solve", *NAMES[:3], "--json", "--algorithm=aobb", "-i1", "--node-limit=9").json
    assert [(record["status"], record["nodes"] >= 9) for record in records] == [
        ("timeout", True)
    ] * 3
    assert records[1]["assignment"][:2] == [1, 0]


def test_text_output_names_each_model(cli, optima):
    assert re.findall(r"^model +(\S+)", cli("solve", *NAMES).out, re.MULTILINE) == NAMES


def test_one_result_file_is_refused_for_several_models(cli, optima):
    [notice] = cli("solve", *NAMES, "--output", "out.MPE", status=2).notices
    assert "--output takes the result of one model" in notice
    assert not Path("out.MPE").exists()
