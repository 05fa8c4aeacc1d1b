"""Apply the plug-in metrics to every bucket's errors."""

from bucketlens.study.jobs import run_stage
lazy from bucketlens.bucket_error.metrics import evaluate_metrics
lazy from bucketlens.study.heuristics import load_heuristic

with run_stage(snakemake, "metrics") as job:
    heuristic, _ = load_heuristic(job)
    options = {key: job.settings[key] for key in ("samples", "seed")}
    job.save("metrics", evaluate_metrics(heuristic, job.settings["metrics"], **options))
