"""Which errors a job records as its result, and which fail it."""

from types import SimpleNamespace

import pytest
from snakemake.iocontainers import Namedlist

from bucketlens.exceptions import FreeMemoryError, InputError, LimitError
from bucketlens.runtime.files import hash_file
from bucketlens.study import jobs
from bucketlens.study.code_digests import hash_script
from bucketlens.study.headers import read_header
from bucketlens.study.validation import is_valid_stage_file


@pytest.fixture
def snakemake(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "configure_process", lambda: None)
    (script := tmp_path / "script.py").write_text("from bucketlens.model.limits import MAX_DOMAIN")
    settings = {"checksums": {str(script): hash_file(script)}, "code": hash_script(script)}
    return SimpleNamespace(
        input={},
        output=Namedlist(fromdict={"value": tmp_path / "value.stage"}),
        log=[tmp_path / "job.log"],
        params=Namedlist(fromdict={"settings": settings}),
        threads=1,
        script=script,
    )


@pytest.mark.parametrize(
    ("error", "status", "is_final"),
    [
        (InputError("x"), "failed", True),
        (LimitError("x"), "skipped", True),
        (KeyError(), "failed", False),
    ],
)
def test_a_failure_of_the_inputs_is_recorded(snakemake, error, status, is_final):
    with jobs.run_stage(snakemake, "order"):
        raise error
    assert read_header(snakemake.output.value).failure.status == status
    assert is_valid_stage_file(snakemake.output.value, 1 << 30) == is_final


@pytest.mark.parametrize("error", [MemoryError(), FreeMemoryError("x"), OSError(28, "No space")])
def test_a_transient_failure_fails_the_job(snakemake, error):
    with pytest.raises(SystemExit), jobs.run_stage(snakemake, "order"):
        raise error
    assert not snakemake.output.value.exists()


def test_a_file_that_changes_during_the_job_fails_it(snakemake):
    with (
        pytest.raises(SystemExit, match="changed during"),
        jobs.run_stage(snakemake, "read") as job,
    ):
        snakemake.script.write_text("other")
        job.save("value", 1)
    assert not snakemake.output.value.exists()


def test_code_that_changes_during_the_run_fails_the_job(snakemake):
    settings = snakemake.params.settings
    settings["code"] = settings["code"]._replace(library_bytes="after a comment was edited")
    with jobs.run_stage(snakemake, "read") as job:
        job.save("value", 1)
    settings["code"] = settings["code"]._replace(library_syntax="other")
    with pytest.raises(SystemExit, match="source of bucketlens"), jobs.run_stage(snakemake, "read"):
        pass
