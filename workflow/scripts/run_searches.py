"""Searches on one heuristic, each within its own limit of CPU time."""

from pathlib import Path

from bucketlens.study.jobs import run_stage
from bucketlens.study.traces import create_trace_writer
lazy from bucketlens.runtime.budget import Budget
lazy from bucketlens.search.driver import search_model
lazy from bucketlens.search.options import SearchOptions
lazy from bucketlens.simplify.pipeline import simplify_model
lazy from bucketlens.solver.warm_up import warm_up
lazy from bucketlens.study.heuristics import load_heuristic

MAX_WARM_UP_SECONDS = 1.0  # with 0.3, the first variant still took up to a third longer

with run_stage(snakemake, "search") as job, Path(snakemake.log.trace).open("w") as trace_file:
    model, errors, time_limit = job.load("original"), job.load("errors"), job.settings["time_limit"]
    problem = simplify_model(model) if job.settings.get("simplify") else model
    heuristic, _ = load_heuristic(job)
    # Loading code, paging in the messages and the first allocation would all be charged to the
    # first variant, so an untimed search goes before it.
    variants = {name: SearchOptions(**fields) for name, fields in job.settings["variants"].items()}
    warm_up("errors", "aobb", *(options.algorithm for options in variants.values()))
    heuristic.tables[::512].max()
    search_model(problem, heuristic, budget=Budget(min(MAX_WARM_UP_SECONDS, time_limit), cpu=True))
    results = {}
    for name, options in variants.items():
        results[name] = search_model(
            problem,
            heuristic,
            options,
            errors=errors if options.needs_errors else None,  # `adaptive` samples its own
            budget=Budget(time_limit, cpu=True),
            on_progress=create_trace_writer(trace_file, name),
        )
    job.save("results", results)
