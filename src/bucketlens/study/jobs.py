"""What every workflow script does around its one function: load, save, log, and record failure.

Scripts import lazily, so that their imports come after `configure_process`.
"""

import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from bucketlens.exceptions import BucketlensError, FreeMemoryError, InputError, LimitError
from bucketlens.runtime.files import hash_file
from bucketlens.runtime.process import configure_process, hide_scipy
from bucketlens.study.code_digests import CodeDigest
from bucketlens.study.headers import DamagedError, Failure, Header, read_header, write_header
from bucketlens.study.pipeline import CONSOLE_VARIABLE
lazy from bucketlens.study.stage_files import load, save_stage

_TRANSIENT_ERRORS = (OSError, MemoryError, FreeMemoryError, DamagedError)


class _RecordedError(Exception):
    """Carries the `Failure` that is to be the job's result."""


class Job:
    """A Snakemake job, whose named inputs and outputs are stage files."""

    def __init__(self, snakemake: Any, stage: str) -> None:
        self.inputs: dict[str, str] = {k: path for k, path in snakemake.input.items() if path}
        self.settings: dict[str, Any] = snakemake.params.settings
        self.threads: int = snakemake.threads
        self.values: dict[str, tuple[Any, dict[str, Any]]] = {}
        self.facts = {"stage": stage, "required_bytes": snakemake.params.get("required_bytes", 0)}

    def load(self, name: str) -> Any:
        self.read_facts(name)
        return load(self.inputs[name])

    def read_facts(self, name: str) -> dict[str, Any]:
        """Return the facts of the input `name`, or end the job with its failure."""
        header = read_header(self.inputs[name])
        limit = self.settings["memory_limit"]
        if failure := Failure.from_memory(self.facts, limit) or header.failure:
            raise _RecordedError(failure)
        return header.facts

    def save(self, name: str, value: Any, **facts: Any) -> None:
        """Set the `value` of the output `name`, which is written when the job ends."""
        self.values[name] = value, facts


@contextmanager
def run_job(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Yield the job's settings. An error fails the job with one line, so `--retries` repeats it."""
    configure_process()
    log_path = Path(snakemake.log[0])
    try:
        log_path.write_text("")
        yield snakemake.params.settings
        unit = 1 << (20 if sys.platform == "darwin" else 10)
        peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // unit
        with log_path.open("a") as log:
            log.write(f"{time.process_time():.2f} CPU s, {peak_mib} MiB\n")
    except OSError as error:
        _exit_job(log_path, f"{error.filename or snakemake.output[0]}: {error.strerror or error}")
    except (BucketlensError, MemoryError) as error:
        _exit_job(log_path, str(error) or f"{snakemake.output[0]}: out of memory")
    except Exception as error:
        cause = f"unexpected {type(error).__name__}: see {log_path}"
        _exit_job(log_path, traceback.format_exc() + cause)


def _exit_job(log_path: Path, cause: str) -> NoReturn:
    """The console shows the last line of the log, so it needs no message of the job's own."""
    with suppress(OSError):
        log_path.write_text(f"{cause}\n", "utf-8", "replace")
        if CONSOLE_VARIABLE in os.environ:
            sys.exit(1)
    sys.exit(cause)


@contextmanager
def run_stage(snakemake: Any, stage: str) -> Iterator[Job]:
    """As `run_job`, but store a failure that the inputs cause, so that other instances finish."""
    with run_job(snakemake) as settings, hide_scipy():
        job, failure, log_path = Job(snakemake, stage), None, Path(snakemake.log[0])
        log_text = f"{ {k: v for k, v in settings.items() if k != 'code'}!a}\n"
        try:
            yield job
        except _TRANSIENT_ERRORS:
            raise
        except Exception as error:
            failure = _create_failure(error, stage, log_path)
            log_text += traceback.format_exc()
        log_path.write_text(log_text, errors="replace")
        _verify_identity(settings)
        for name, path in snakemake.output.items():
            if failure:
                write_header(path, Header(facts=job.facts, failure=failure))
            else:
                value, facts = job.values[name]
                save_stage(path, value, **job.facts, **facts)


@contextmanager
def write_directory(snakemake: Any) -> Iterator[tuple[dict[str, Any], Path]]:
    """As `run_job`, and yield a directory that becomes the job's output once it is complete."""
    output = Path(snakemake.output[0])
    with (
        run_job(snakemake) as settings,
        TemporaryDirectory(prefix=".partial-", dir=output.parent) as temporary_directory,
    ):
        (directory := Path(temporary_directory, output.name)).mkdir()
        yield settings, directory
        _verify_identity(settings)
        directory.rename(output)


def _verify_identity(settings: dict[str, Any]) -> None:
    """Raise `InputError` if the files or the code no longer have the digests in the job's path."""
    for path, checksum in settings["checksums"].items():
        if hash_file(Path(path)) != checksum:
            raise InputError(f"{path}: it changed during the run: run again")
    if not CodeDigest(*settings["code"]).is_current():
        raise InputError("the source of bucketlens changed during the run: run again")


def _create_failure(error: Exception, stage: str, log_path: Path) -> Failure:
    if isinstance(error, _RecordedError):
        failure: Failure = error.args[0]
        return failure
    if not isinstance(error, BucketlensError):
        reason = f"unexpected {type(error).__name__}: see {log_path}"
        return Failure(stage, "failed", reason, retry=True)
    is_skipped = isinstance(error, LimitError) and stage != "read"
    reason = str(error).encode(errors="replace").decode()
    return Failure(stage, "skipped" if is_skipped else "failed", reason)
