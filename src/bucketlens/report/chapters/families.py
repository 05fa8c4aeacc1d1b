"""Summaries over the instances of each family."""

import pandas as pd

from bucketlens.analysis.summaries import compute_medians
from bucketlens.analysis.tables import Row, group_table, to_rows
from bucketlens.report.assets import AssetWriter
from bucketlens.report.chapters.instance import (
    FORMATS,
    SHARE_COLUMNS,
    STATISTIC_COLUMNS,
    write_trends,
)
from bucketlens.report.document import Block, Chapter, Heading
from bucketlens.report.paths import get_page_path
from bucketlens.report.text import format_count

_COLUMNS = STATISTIC_COLUMNS | SHARE_COLUMNS | {"Longest path": "longest_path"}


def build_families_chapter(runs: pd.DataFrame, writer: AssetWriter) -> Chapter | None:
    """None unless some family has several instances."""
    runs = runs.dropna(subset="family")
    families = group_table(runs, ["family"])
    if len(families) == runs["instance"].nunique():
        return None
    blocks: list[Block] = [
        writer.write_table(
            "families",
            "Medians over each family's instances, orderings and i-bounds. Coefficients are "
            "Pearson's, and the longest path is of significant errors.",
            _format_medians(runs, "Family", "family"),
            FORMATS,
        )
    ]
    for index, ((family,), rows) in enumerate(families.items(), 1):
        blocks += [
            Heading(family),
            *write_trends(
                writer,
                f"family-{index}-trends",
                family,
                rows,
                f"Over {format_count(rows['instance'].nunique(), 'instance')}, lines are medians, "
                "bands the whole range, and bars means.",
            ),
            writer.write_table(
                f"family-{index}",
                "Medians at each i-bound, over the instances that reached it.",
                _format_medians(rows, "i", "ibound"),
                FORMATS,
            ),
        ]
    return Chapter(get_page_path("families"), "Families", blocks)


def _format_medians(runs: pd.DataFrame, heading: str, key: str) -> list[Row]:
    columns = {heading: key, "Instances": "instances"} | _COLUMNS
    medians = compute_medians(runs, key, list(_COLUMNS.values()))
    return [{label: row[column] for label, column in columns.items()} for row in to_rows(medians)]
