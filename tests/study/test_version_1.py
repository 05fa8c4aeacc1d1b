"""Results that ba7a3b6 wrote open whole."""

import pandas as pd
import pytest
from study.helpers import compute_optimum, get_snapshot

from bucketlens import InputError, read, read_study, search_model
from bucketlens.study.stage_files import load


def test_every_stage_file_loads(released):
    optimum = compute_optimum(read(released.path / "instances/a.uai"))
    instance, run = released.manifest.instances[0], released.first_run
    values = {
        path.relative_to(released.results): load(path) for path in released.results.rglob("*.stage")
    }
    assert len(values) == 9
    deep = values[run.searches["deep"]]["deep"]
    assert (
        deep.cost
        == search_model(values[instance.model], values[run.heuristic]).cost
        == pytest.approx(optimum)
    )
    assert deep.visits.count.sum() > 0
    errors = values[run.errors]
    for variable, table in values[run.error_tables].items():
        assert table.absolute.mean() == pytest.approx(
            errors.absolute.mean[errors.tree.node(variable)]
        )


def test_read_study_gives_the_stored_values_and_the_new_tables(released):
    before = get_snapshot(released.results)
    tables = read_study(released.results)
    assert get_snapshot(released.results) == before
    for name in ("runs", "correlations", "clusters", "depths", "buckets/a"):
        stored = pd.read_csv(released.results / f"statistics/{name}.csv")
        table = getattr(tables, name.removesuffix("/a"))
        assert set(table["heuristic"]) == {"MBE-MM"}
        pd.testing.assert_frame_equal(table[stored.columns], stored, check_dtype=False)
    optimum = compute_optimum(read(released.path / "instances/a.uai"))
    assert tables.searches["variant"].tolist() == ["plain", "deep", "auto"]
    assert tables.searches["cost"].tolist() == pytest.approx([optimum] * 3)
    assert tables.runs["gap"][0] == pytest.approx(optimum - tables.runs["lower_bound"][0])
    assert min(map(len, (tables.traces, tables.visits, tables.residuals))) > 0


def test_a_directory_without_a_study_is_named(tmp_path):
    with pytest.raises(InputError, match=r"manifest\.json: No such file"):
        read_study(tmp_path)
