import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.utils import available_cpu_count

from bucketlens.exceptions import InputError
from bucketlens.report.publication import check_ownership, write_ledger
from bucketlens.runtime.cgroups import limit_core_count
from bucketlens.runtime.fingerprint import hash_bytes
from bucketlens.runtime.memory import get_free_memory
from bucketlens.runtime.text import SAFE_NAME
from bucketlens.study.config_files import find_default_files
from bucketlens.study.locking import lock_results
from bucketlens.study.pipeline import CONSOLE_VARIABLE
from bucketlens.study.resources import (
    MB,
    ResourceRequirements,
    estimate_heuristic_job,
    estimate_model_job,
)
from bucketlens.study.study import Study

ON_CLUSTER = workflow.resource_settings.nodes is not None
SCRIPTS = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent / "scripts"
DIGEST = "-[0-9a-f]{16}"
# The wildcards that are stage directories, outermost first.
WILDCARDS = {
    "instance": SAFE_NAME,
    "model": f"model{DIGEST}(?:/simplified{DIGEST})?",
    "simplified": f"simplified{DIGEST}",
    "ordering": rf"seed\d+{DIGEST}(?:/plan\d+{DIGEST})?",
    "selection": rf"plan\d+{DIGEST}",
    "mbe": rf"i\d+{DIGEST}",
    "bee": f"errors{DIGEST}",
    "gaps": f"gaps{DIGEST}",
    "statistics": f"statistics{DIGEST}",
    "summary": f"summary{DIGEST}",
    "job": f"[a-z0-9]+{DIGEST}",
}


wildcard_constraints:
    **WILDCARDS,


# Each job's settings, inputs and resources.


def get_directory(wildcards):
    names = [wildcards[name] for name in WILDCARDS if name in wildcards.keys()]
    return Path("stages", *["_study"] * ("instance" not in wildcards.keys()), *names)


def find_settings(wildcards):
    if (directory := get_directory(wildcards)) not in plan.settings:
        raise InputError(f"{root / directory}: it is not of the present inputs, config and code")
    return plan.settings[directory]


def get_settings(wildcards, output):
    """Snakemake does not track a parameter that takes `output`: the path identifies the job."""
    return find_settings(wildcards)


def get_planned_inputs(wildcards):
    return [root / path for path in plan.inputs[get_directory(wildcards)]]


def get_messages(wildcards):
    """The stored heuristic. Deleted messages are not stored again, as that would rerun BEE."""
    directory = root / get_directory(wildcards)
    bee = directory.parent if "job" in wildcards.keys() else directory
    path = bee.parent / "heuristic.stage"
    is_stored = path.exists() or not (bee / "errors.stage").exists()
    return ancient(str(path)) if find_settings(wildcards)["keep_messages"] and is_stored else []


def get_selected_plan(wildcards):
    """The plan that a race chose, if the heuristic has one."""
    path = root / "stages" / wildcards.instance / wildcards.model / wildcards.ordering
    return ancient(str(path / "plan.stage")) if "/" in wildcards.ordering else []


def estimate_gaps_job(settings):
    """It solves the model, and then holds each run's tables in turn."""
    runs = [run for ordering in settings["instance"]["orderings"] for run in ordering["runs"]]
    directories = [Path(run["errors"]).parents[1] for run in runs]
    steps = [estimate_heuristic_job(plan.settings[d], root / d.parent / "tree.stage") for d in directories]
    steps = [estimate_model_job(settings), *(s for s in steps if s.bytes <= plan.memory_limit)]
    seconds = sum(step.seconds + settings["probe_seconds"] for step in steps)
    return ResourceRequirements(max(step.bytes for step in steps), seconds)


def estimate_job(wildcards):
    """Snakemake asks again when the job is ready, and the ordering then gives the table sizes."""
    settings = find_settings(wildcards)
    if "gaps" in wildcards.keys():
        return estimate_gaps_job(settings)
    if "ibound" in settings:
        tree = root / "stages" / wildcards.instance / wildcards.model / wildcards.ordering
        return estimate_heuristic_job(settings, tree / "tree.stage")
    return estimate_model_job(settings)


def get_required_bytes(wildcards, output):
    return estimate_job(wildcards).bytes


def get_mem_mb(wildcards):
    """A job that needs more than the limit only records that it was skipped."""
    required_bytes = estimate_job(wildcards).bytes
    is_skipped = "ibound" in find_settings(wildcards) and required_bytes > plan.memory_limit
    return request_memory(400 * MB if is_skipped else required_bytes)


def get_runtime(wildcards):
    return min(estimate_job(wildcards).minutes, 10**6)


def request_memory(byte_count):
    return ResourceRequirements(byte_count).compute_mem_mb(on_cluster=ON_CLUSTER)


include: "internals.smk"
include: "run.smk"


pathvars:
    study=str(root),
    stages=str(root / "stages"),
