"""The `auto` solver, whose time limit also covers its orderings and tables."""

from pathlib import Path

from bucketlens.study.jobs import run_stage
from bucketlens.study.traces import create_trace_writer
lazy from bucketlens.runtime.budget import Budget
lazy from bucketlens.solver.solve import solve
lazy from bucketlens.solver.warm_up import warm_up

with run_stage(snakemake, "auto") as job, Path(snakemake.log.trace).open("w") as trace_file:
    model = job.load("model")
    warm_up("auto")
    result = solve(
        model,
        memory=job.settings["solver_bytes"],
        seed=job.settings["seed"],
        budget=Budget(job.settings["time_limit"], cpu=True),
        on_progress=create_trace_writer(trace_file, "auto"),
    )
    job.save("results", {"auto": result})
