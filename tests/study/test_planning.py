import re
from pathlib import Path

import pytest

from bucketlens.exceptions import InputError
from bucketlens.runtime.text import SAFE_NAME
from bucketlens.study.headers import Failure, Header, write_header
from bucketlens.study.recording import record_instance
from bucketlens.study.resources import estimate_heuristic_job
from bucketlens.study.study import Study

GIB = 1 << 30


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_study(*files, **settings):
    for file in map(Path, files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    return Study([], settings)


def create_plan(memory_limit=8 * GIB, **settings):
    """Plan one instance of width 40 whose tables take 2^i KiB, once its orderings exist."""
    study = create_study("instances/a.uai", **settings)
    [instance] = study.create_plan(memory_limit).instances
    partitions = [{"bytes": 1024 << i, "work": 1, "partitioned": 40 - i} for i in range(1, 41)]
    facts = {"width": 40, "height": 50, "seconds": 1, "model_bytes": 0, "partitions": partitions}
    write_header(study.root / instance.model, Header())
    for ordering in instance.orderings:
        write_header(study.root / ordering.tree, Header(facts=facts))
    return study.create_plan(memory_limit)


def get_names(study):
    return [source.name for source in study.sources]


def test_a_directory_gives_its_models_and_their_evidence():
    files = ["a.uai", "a.uai.evid", "more/b.WCSP.gz", "notes.txt", ".hidden.uai"]
    study = create_study(*(f"instances/{file}" for file in files))
    assert get_names(study) == ["a", "b"]
    assert study.sources[0].evidence == Path("instances/a.uai.evid")
    assert study.sources[1].match("more") and not study.sources[1].family


def test_catalog_names_families_and_globs():
    study = create_study(
        "x/a.uai", "x/a.uai.evid", instances=["x/*", "x/a.uai", "PDB3NUL", "90-3*"]
    )
    assert get_names(study) == ["a", "pdb3nul", "90-30-5", "90-38-5"]
    assert len(create_study(instances="pedigree").sources) == 22
    with pytest.raises(InputError, match=r"instances: 'pedigre40' is .* did you mean 'pedigree40'"):
        create_study(instances=["pedigre40"])


def test_unusual_names_get_distinct_safe_ids():
    files = ["x/a.uai", "y/a.uai", "y/A.wcsp", "x/é $(b); 'c\" {d}.uai", "x/-.uai", "x/...uai"]
    study = create_study(*files, instances=files)
    assert len({source.id.lower() for source in study.sources}) == len(files)
    assert all(re.fullmatch(SAFE_NAME, source.id) for source in study.sources)
    assert "é $(b); 'c\" {d}" in get_names(study)


def test_a_model_is_identified_by_content_and_not_by_path():
    def get_model_path(file, **options):
        study = create_study(file, instances=[{"model": file, **options}])
        return study.create_plan(GIB).instances[0].model

    assert get_model_path("x/a.uai") == get_model_path("y/a.uai")
    others = [
        {"evidence": "absent"},
        {"evidence": "missing"},
        {"sample": 1},
        {"dialect": "pgmpy"},
        {},
    ]
    paths = {get_model_path("x/a.uai", **options) for options in others}
    assert len(paths | {get_model_path("x/a.LG")}) == 6


def test_a_heuristics_ordering_comes_before_the_instances_file():
    Path("own.txt").write_text("0")
    plan = create_plan(
        instances=[{"model": "instances/a.uai", "ordering": "own.txt"}],
        ordering={"tries": 7},
        heuristics={
            "a": {},
            "b": {"ordering": {"method": "sweep"}},
            "c": {"ordering": {"file": "{instance}.txt"}},
        },
    )
    a, b, c = (plan.settings[ordering.tree.parent] for ordering in plan.instances[0].orderings)
    assert (a["ordering_path"], c["ordering_path"]) == ("own.txt", "a.txt")
    assert (b["method"], b["tries"], "ordering_path" in b) == ("sweep", 7, False)


@pytest.mark.parametrize(
    ("memory_limit", "ibounds"), [(8 * GIB, [2, 6, 10, 14, 18]), (GIB, [2, 6, 10, 13, 17])]
)
def test_auto_ibounds_wait_for_the_ordering_and_suit_the_memory(memory_limit, ibounds):
    pending = create_study("instances/a.uai").create_plan(memory_limit)
    assert (len(pending.pending_trees), pending.report) == (1, None)
    runs = create_plan(memory_limit).instances[0].orderings[0].runs
    assert [run.ibound for run in runs] == ibounds
    assert [run.ibound for run in runs if run.searches] == ibounds[::2]


def test_repeats_keep_no_messages_and_are_not_searched():
    plan = create_plan(seed=5, ibounds=4, repeats={"count": 2, "samples": 99})
    runs = {ordering.seed: ordering.runs[0] for ordering in plan.instances[0].orderings}
    assert {s: (r.samples, bool(r.heuristic), bool(r.searches)) for s, r in runs.items()} == {
        5: (10**6, True, True),
        6: (99, False, False),
        7: (99, False, False),
    }


def test_six_hour_searches_get_a_job_each_and_time_to_run():
    plan = create_plan(ibounds=20, search={"time_limit": 6 * 3600})
    [ordering] = plan.instances[0].orderings
    paths = set(ordering.runs[0].searches.values())
    assert len(paths) == 4
    requirements = estimate_heuristic_job(
        plan.settings[paths.pop().parent], plan.root / ordering.tree
    )
    assert 6 * 60 < requirements.minutes < 12 * 60
    assert GIB < requirements.bytes < 2 * GIB


def test_failures_and_results_past_the_memory_limit_become_problems():
    omitted = {key: {"instances": []} for key in ("search", "explain")}
    plan = create_plan(ibounds={"inst*": [9], "a": [2, 3, 25]}, **omitted)
    facts = {"stage": "errors", "seconds": {"errors": 1.0}, "table_bytes": 8}
    headers = [
        Header(facts=facts),
        Header(failure=Failure("eliminate", "failed", "bad")),
        Header(facts=facts | {"required_bytes": 32 * GIB}),
    ]
    for run, header in zip(plan.instances[0].orderings[0].runs, headers, strict=True):
        write_header(plan.root / run.errors, header)
    instance, problems = record_instance(plan.instances[0], plan.root, GIB)
    assert [run.ibound for run in instance.orderings[0].runs] == [2]
    assert list(map(str, problems)) == [
        "a, seed 0, i = 3: failed, bad",
        "a, seed 0, i = 25: skipped, needs 32 GiB",
    ]
