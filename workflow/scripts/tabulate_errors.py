"""The tidy tables of one instance's bucket errors."""

from pathlib import Path

from bucketlens.study.jobs import write_directory
lazy from bucketlens.analysis.tables import write_tables
lazy from bucketlens.report.paths import STATISTICS
lazy from bucketlens.study.manifest import Instance
lazy from bucketlens.study.recording import record_instance
lazy from bucketlens.study.tabulation import tabulate_errors

with write_directory(snakemake) as (settings, output_directory):
    root = Path(settings["root"])
    instance, _ = record_instance(Instance(**settings["instance"]), root, settings["memory"])
    write_tables(output_directory / STATISTICS, tabulate_errors([instance], root, settings))
