"""Copy the report to the top of the results directory. The manifest marks it as complete."""

import shutil
from pathlib import Path

from bucketlens.report.publication import publish_report
from bucketlens.runtime.files import write_atomically
from bucketlens.study.jobs import run_job

with run_job(snakemake):
    source, manifest = Path(snakemake.input.report), Path(snakemake.output.manifest)
    publish_report(source, manifest.parent)
    with write_atomically(manifest) as temporary_path:
        shutil.copyfile(source / manifest.name, temporary_path)
