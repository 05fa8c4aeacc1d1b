"""toulbar2 as a baseline."""

from bucketlens.study.jobs import run_stage
lazy from bucketlens.solver.toulbar2 import solve_with_toulbar2

with run_stage(snakemake, "toulbar2") as job:
    result = solve_with_toulbar2(
        job.load("model"), job.settings["time_limit"], job.settings["seed"]
    )
    job.save("results", {job.settings["variant"]: result})
