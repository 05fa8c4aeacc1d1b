"""Several heuristics and a baseline in one study."""

import pandas as pd
import pytest
from study.helpers import ROOT, Workspace, compute_optimum, write_grid

import bucketlens

CONFIG = """\
ibounds: [1, 2]
heuristics:
  MBE: {matching: false}
  MBE-MM:
  same: {matching: true}
  from file: {ordering: {file: "{instance}.order"}}
  small: {simplify: true}
search:
  variants: {plain: {}, edac: {algorithm: edac}, baseline: {algorithm: toulbar2}}
report: {detail: instances}
"""
NAMES = ["MBE", "MBE-MM", "same", "from file", "small"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("heuristics"))
    write_grid(workspace.path / "instances/a.uai")
    (workspace.path / "a.order").write_text(" ".join(map(str, range(16))))
    (workspace.path / "config.yaml").write_text(CONFIG)
    workspace.output = workspace.run_snakemake()
    workspace.model = bucketlens.read(workspace.path / "instances/a.uai")
    return workspace


def test_common_stages_run_once(study):
    expected = {"read_model": 1, "simplify_model": 1, "order_variables": 3, "eliminate_buckets": 8}
    expected |= {"evaluate_errors": 8, "run_searches": 8, "run_auto": 1, "run_toulbar2": 1}
    assert {rule: study.output.jobs[rule] for rule in expected} == expected


def test_each_heuristic_has_the_bound_that_the_api_gives(study):
    runs = bucketlens.read_study(study.results).runs.set_index(["heuristic", "ibound"])
    assert list(runs.index) == [(name, ibound) for name in NAMES for ibound in (1, 2)]
    options = {"MBE": {"matching": False}, "MBE-MM": {}, "from file": {"ordering": range(16)}}
    bounds = {
        k: bucketlens.bucket_errors(study.model, 1, **v).lower_bound for k, v in options.items()
    }
    assert len(set(bounds.values())) == 3
    assert {name: runs["lower_bound"][name, 1] for name in bounds} == bounds
    assert (runs["lower_bound"] + runs["gap"]).tolist() == pytest.approx(
        [compute_optimum(study.model)] * 10
    )
    assert (runs[["table_bytes", "build_seconds"]] > 0).all(axis=None)


def test_every_search_and_the_baseline_reach_the_optimum(study):
    tables = bucketlens.read_study(study.results)
    searches = tables.searches
    assert searches["variant"].tolist() == ["plain", "edac"] * 10 + ["auto", "baseline"]
    assert set(searches["status"]) == {"optimal"}
    assert searches["cost"].tolist() == pytest.approx([compute_optimum(study.model)] * 22)
    timed = searches.merge(tables.runs, on=["instance", "heuristic", "seed", "ibound"])
    edac, timed = (timed[timed["variant"] == name] for name in ("edac", "plain"))
    assert (edac["total_seconds"] < edac["search_seconds"] + edac["build_seconds"]).all()
    assert timed["total_seconds"].tolist() == pytest.approx(
        (timed["search_seconds"] + timed["build_seconds"]).tolist()
    )
    keys = ["heuristic", "ibound", "variant"]
    last_points = tables.traces.groupby(keys, sort=False, dropna=False).tail(1)
    assert last_points["cost"].tolist() == searches["cost"].tolist()


def test_the_manuals_examples_read_the_study(study, monkeypatch, capsys):
    monkeypatch.chdir(study.path)
    for page, language in (("python.md", "py"), ("stage-files.md", "python")):
        example = (ROOT / "docs" / page).read_text().split(f"```{language}\n")[1].split("```")[0]
        exec(example, {"bucketlens": bucketlens})
    *table, first, _ = capsys.readouterr().out.splitlines()
    errors = bucketlens.bucket_errors(study.model, 1, matching=False)
    assert first == f"a 1 {errors.absolute.mean.max()}"
    assert f"{compute_optimum(study.model) - errors.lower_bound:.6f}" in "".join(table)


def test_every_table_and_the_report_name_the_heuristics(study):
    paths = list(study.results.glob("statistics/**/*.csv"))
    assert len(paths) == 11
    assert all("heuristic" in pd.read_csv(path) for path in paths)
    page = (study.results / "pages/heuristics.html").read_text()
    assert all(f">{name}</a>" in page for name in NAMES)
    assert "baseline" in (study.results / "figures/summaries/instances/a/a-anytime.svg").read_text()
