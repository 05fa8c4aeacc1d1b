"""The trees of one instance and heuristic. I-bounds with one ordering share its layout."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from bucketlens.analysis.bucket_tree import BucketTree
from bucketlens.analysis.tables import to_rows
from bucketlens.report.assets import AssetWriter
from bucketlens.report.colours import create_colouring, create_further_colourings
from bucketlens.report.document import Block, Chapter, Explorer, Figure, Table
from bucketlens.report.explorer import write_explorer
from bucketlens.report.inputs import InstanceInputs
from bucketlens.report.layout import compute_layout
from bucketlens.report.paths import get_ibound_page, get_instance_page
from bucketlens.report.text import format_count
from bucketlens.report.trees import ColouredTree
from bucketlens.runtime.arrays import Floats
from bucketlens.runtime.text import to_safe_name
lazy from bucketlens.report.outline_figure import plot_outline

_MAX_LISTED_CLUSTERS = 8


def build_tree_chapter(inputs: InstanceInputs) -> Chapter:
    """Write the trees, and return the blocks that they add to the instance's pages."""
    tables = inputs.tables
    trees = {i: BucketTree(rows) for i, rows in inputs.split_table(tables.buckets).items()}
    depths, clusters = inputs.split_table(tables.depths), inputs.split_table(tables.clusters)
    # A race may choose another ordering at each i-bound.
    compute_columns = cache(lambda parents: compute_layout(np.array(parents)))
    layouts = {i: compute_columns(tuple(tree.parent.tolist())) for i, tree in trees.items()}
    explorer = write_explorer(inputs, trees, layouts)
    chapter = Chapter(get_instance_page(inputs.chapter_id), inputs.title, [explorer])
    for ibound, tree in trees.items() if inputs.settings.detail == "ibounds" else ():
        writer, coloured = inputs.create_writer(ibound), create_coloured_tree(inputs, tree, ibound)
        outline = write_outline(coloured, layouts[ibound], depths[ibound], writer)
        outline.caption += " The labelled tree also marks sampled buckets and infinite errors."
        outline.files += writer.write_picture(
            "tree", coloured.draw(layouts[ibound]), "Labelled tree "
        )
        blocks: list[Block] = [Explorer(explorer.scripts, ibound), outline]
        if len(clusters[ibound]):
            caption = (
                "The chains of greatest error, as many as fit a page. “+12” stands for 12 folded "
                "buckets with no finite error, and “+12 (3)” for 12 of which 3 have some."
            )
            data = _tabulate_colouring(coloured)
            extract = writer.write_figure("extract", coloured.draw_extract(), caption, data)
            blocks += [_write_clusters(inputs, tree, clusters[ibound], writer), extract]
        blocks += _write_further_extracts(inputs, tree, ibound, writer)
        for figure in (block for block in blocks if isinstance(block, Figure)):
            figure.is_printed = ibound == inputs.featured_ibound
        chapter.children.append(Chapter(get_ibound_page(inputs.chapter_id, ibound), "", blocks))
    return chapter


def _tabulate_colouring(coloured: ColouredTree) -> pd.DataFrame:
    rows = coloured.tree.rows[["variable", "name", "parent", "depth", "mini_buckets"]]
    column = to_safe_name(coloured.colouring.quantity.replace(" ", "_"))
    return rows.assign(**{column: coloured.colouring.values[1:]})


def create_coloured_tree(inputs: InstanceInputs, tree: BucketTree, ibound: int) -> ColouredTree:
    colouring = create_colouring(tree, inputs.info, inputs.settings.error, inputs.settings)
    return ColouredTree(tree, inputs.info, ibound, colouring)


def _write_further_extracts(
    inputs: InstanceInputs, tree: BucketTree, ibound: int, writer: AssetWriter
) -> Iterator[Figure]:
    for key, colouring in create_further_colourings(tree, inputs.info, inputs.settings).items():
        if colouring.values.max() > 0:
            coloured = ColouredTree(tree, inputs.info, ibound, colouring)
            caption = f"The buckets with the greatest {colouring.quantity}, as many as fit a page."
            name, data = f"extract-{to_safe_name(key)}", _tabulate_colouring(coloured)
            yield writer.write_figure(name, coloured.draw_extract(), caption, data)


def write_outline(
    coloured: ColouredTree, columns: Floats, depths: pd.DataFrame, writer: AssetWriter
) -> Figure:
    caption = (
        "The whole pseudo-tree, a dot for each bucket, and the sum of the buckets' mean "
        f"{coloured.colouring.error} errors at each depth."
    )
    data = _tabulate_colouring(coloured).assign(column=columns[1:])
    data["depth_total_error"] = data["depth"].map(depths.set_index("depth")["total_error"])
    return writer.write_figure("outline", plot_outline(coloured, columns, depths), caption, data)


def _write_clusters(
    inputs: InstanceInputs, tree: BucketTree, clusters: pd.DataFrame, writer: AssetWriter
) -> Table:
    settings, names = inputs.settings, dict(zip(tree.variable, tree["name"], strict=True))
    rows = [
        {
            "Top variable": names[cluster["top_variable"]],
            "Its depth": cluster["top_depth"],
            "Buckets": cluster["buckets"],
            "Longest path": cluster["longest_path"],
            f"Sum of mean errors ({inputs.info.get_unit(settings.error)})": cluster["total_error"],
        }
        for cluster in to_rows(clusters)
    ]
    caption = (
        f"{format_count(len(rows), 'cluster')} of significant error: connected buckets whose mean "
        f"{settings.error} error is at least {100 * settings.significance:g}% of the largest."
    )
    return writer.write_table("clusters", caption, rows, max_rows=_MAX_LISTED_CLUSTERS)
