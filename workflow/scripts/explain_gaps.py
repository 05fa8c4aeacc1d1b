"""For each run of an instance on its first seed: split the gap, and predict a proof's effort."""

from pathlib import Path

from bucketlens.study.jobs import run_stage
lazy from bucketlens.study.gaps import explain_runs
lazy from bucketlens.study.manifest import Instance
lazy from bucketlens.study.recording import record_instance

with run_stage(snakemake, "explain") as job:
    settings, root = job.settings, Path(job.settings["root"])
    instance, _ = record_instance(Instance(**settings["instance"]), root, settings["memory"])
    job.save("gaps", list(explain_runs(instance, root, settings)))
