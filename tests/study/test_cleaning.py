"""`bucketlens clean`"""

import json

from study.helpers import get_snapshot

from bucketlens.study.locking import lock_results


def list_files(workspace):
    return {path for path in workspace.results.rglob("*") if path.is_file()}


def test_only_unused_stage_files_are_deleted(copy):
    original = list_files(copy)
    copy.run_snakemake("--config", "matching=false")
    unused = copy.results / copy.first_run.errors
    assert "of other settings" in copy.run_bucketlens("clean").out
    assert unused.exists()  # the report is made from it

    copy.run_snakemake()
    user_files = {
        unused.with_name("notes.txt"),
        unused.with_name("model.stage"),
        copy.results / "logs/mine.log",
    }
    for path in user_files:
        path.write_text("mine")
    (copy.results / copy.first_run.errors).with_name(".partial-1-errors.stage").touch()
    before = get_snapshot(copy.results)
    planned = json.loads(copy.run_bucketlens("clean", "--dry-run", "--json").out)
    assert get_snapshot(copy.results) == before
    file_count = len(list_files(copy))
    copy.run_bucketlens("clean")
    assert list_files(copy) == original | user_files
    assert planned["files"] == file_count - len(original | user_files) > 5
    assert copy.run_snakemake().jobs == {}


def test_version_1_files_go_only_once_the_study_has_run_again(released):
    old = set(released.results.rglob("*.stage"))
    released.run_bucketlens("clean")
    assert set(released.results.rglob("*.stage")) == old
    released.run_snakemake()
    released.run_bucketlens("clean")
    assert not old & set(released.results.rglob("*.stage"))


def test_a_running_study_or_a_wrong_directory_is_refused(copy):
    with lock_results(copy.results):
        assert "another run" in copy.run_bucketlens("clean", status=2).err
        assert "another run" in copy.run_snakemake("--config", "seed=1", status=2).err
    [line] = copy.run_bucketlens("clean", "--config", "results=none", status=2).err.splitlines()
    assert "none: it has no stage files" in line
    assert not (copy.path / "none").exists()
