# Every use of a Snakemake attribute that is outside its documented API. pyproject.toml bounds the
# version, and tests/study covers each one.


def is_module():
    return not workflow.modifier.is_main_snakefile()


def force_outputs(paths):
    """As `--forcerun`, which a Snakefile cannot set. Call it from an input function."""
    workflow.dag.forcefiles.update(map(str, paths))


def set_core_count(count):
    workflow.register_resource("_cores", count)


def remove_default_rate_limit():
    """We never reach it, and its timer for each finished job makes large studies quadratic."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
