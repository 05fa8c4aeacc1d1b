"""Bucket error evaluation: statistics for every bucket, and the tables within `keep_tables`."""

import time

from bucketlens.study.jobs import run_stage
lazy from bucketlens.bucket_error.evaluation import evaluate_errors
lazy from bucketlens.bucket_error.tables import error_table
lazy from bucketlens.study.heuristics import load_heuristic

ENTRY_BYTES = 16  # an absolute and a relative error

with run_stage(snakemake, "errors") as job:
    heuristic, heuristic_seconds = load_heuristic(job)
    options = {key: job.settings[key] for key in ("samples", "seed")}
    evaluate_errors(heuristic, samples=1)  # loads the kernels, untimed
    start_time = time.process_time()
    errors = evaluate_errors(heuristic, threads=job.threads, **options)
    seconds = {"heuristic": heuristic_seconds, "errors": time.process_time() - start_time}

    nodes = errors.entries.argsort(kind="stable")
    sizes = ENTRY_BYTES * errors.entries[nodes]
    stored_nodes = nodes[(sizes > 0) & (sizes.cumsum() <= job.settings["keep_tables"])]
    variables = errors.tree.variable[stored_nodes].tolist()
    job.save("tables", {v: error_table(heuristic, v, **options) for v in variables})
    job.save("partition", heuristic.plan)
    job.save("errors", errors, seconds=seconds, table_bytes=heuristic.plan.bytes)
