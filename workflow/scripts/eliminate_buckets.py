"""Mini-bucket elimination at one i-bound."""

from bucketlens.study.jobs import run_stage
lazy from bucketlens.study.heuristics import load_heuristic

with run_stage(snakemake, "eliminate") as job:
    heuristic, seconds = load_heuristic(job)
    job.save("heuristic", heuristic, seconds=seconds)
