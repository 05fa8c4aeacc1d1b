"""The study's tables: those of its searches, whose proofs must agree, and all instances' errors."""

from pathlib import Path

from bucketlens.study.jobs import write_directory
lazy from bucketlens.analysis.searches import add_gaps, find_conflicts
lazy from bucketlens.analysis.tables import concatenate_tables, read_table, write_tables
lazy from bucketlens.exceptions import InputError
lazy from bucketlens.report.paths import STATISTICS
lazy from bucketlens.study.manifest import Manifest, write_manifest
lazy from bucketlens.study.recording import record_study
lazy from bucketlens.study.tabulation import ERROR_TABLES, tabulate_searches

with write_directory(snakemake) as (settings, output_directory):
    root = Path(settings["root"])
    manifest = record_study(Manifest(**settings["manifest"]), root, settings["memory"])
    tables = tabulate_searches(manifest.instances, root, settings["variants"])
    if conflict := next(find_conflicts(tables["searches"]), None):
        raise InputError(
            f"{conflict}. Delete its directory in {root / 'stages'} and run again; if they still "
            "disagree, it is a bug in bucketlens"
        )
    parts = [Path(path, STATISTICS) for path in snakemake.input if Path(path).is_dir()]
    tables |= {
        name: concatenate_tables(read_table(p, name) for p in parts) for name in ERROR_TABLES
    }
    tables["runs"] = add_gaps(tables["runs"], tables["searches"])
    write_tables(output_directory / STATISTICS, tables)
    write_manifest(output_directory / "manifest.json", manifest)
