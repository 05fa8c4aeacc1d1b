"""Lay out the tree of one ordering with Graphviz, and draw it at every i-bound."""

from pathlib import Path

from bucketlens.study.jobs import write_directory
lazy from bucketlens.report.chapters.trees import build_tree_chapter
lazy from bucketlens.report.document import write_chapter
lazy from bucketlens.report.figure_options import apply_settings
lazy from bucketlens.report.inputs import read_inputs

TABLES = ("runs", "buckets", "clusters", "depths", "histograms", "mini_buckets")

with write_directory(snakemake) as (settings, output_directory):
    inputs = read_inputs(Path(snakemake.input.tables), TABLES, settings, output_directory)
    if len(inputs.runs):
        with apply_settings(inputs.settings):
            write_chapter(output_directory, build_tree_chapter(inputs))
