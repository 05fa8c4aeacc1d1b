"""Arrange the report for print: a summary of two pages, the chapters, and an appendix."""

from collections.abc import Iterator
from dataclasses import replace

from bucketlens.report.document import Block, Chapter, Explorer, Figure, Heading, Table
from bucketlens.report.glossary import define_terms

_MAX_SUMMARY_ROWS = 10


def arrange_for_print(document: Chapter) -> Chapter:
    """Move each chapter's detail and children to the appendix. A figure is printed only once."""
    chapters, appendix = [], []
    for chapter in [replace(document, children=[]), *document.children]:
        blocks, detail = _split_detail(chapter.blocks)
        if chapter.path == document.path:
            detail = [*filter(_is_long_table, blocks), *detail]
            blocks = [*map(_shorten_table, blocks)]
        chapters.append(Chapter(chapter.path, chapter.title, blocks))
        if detail or chapter.children:
            title = "Overview" if chapter.path == document.path else chapter.title
            appendix.append(Chapter(f"{chapter.path}#detail", title, detail, chapter.children))
    summary, *chapters = chapters
    defined: set[str] = set()
    stems: set[str] = set()

    def select_blocks(blocks: list[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Figure):
                if block.is_printed and block.stem not in stems:
                    stems.add(block.stem)
                    yield block
            elif not isinstance(block, Explorer):
                yield block

    def prepare_chapter(chapter: Chapter) -> Chapter:
        blocks = list(define_terms(select_blocks(chapter.blocks), defined))
        return replace(chapter, blocks=blocks, children=[*map(prepare_chapter, chapter.children)])

    chapters.append(Chapter("appendix", "Appendix", [], appendix))
    return prepare_chapter(replace(summary, children=chapters))


def _split_detail(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    starts = (k for k, block in enumerate(blocks) if isinstance(block, Heading) and block.is_detail)
    start = next(starts, len(blocks))
    return blocks[:start], blocks[start:]


def _is_long_table(block: Block) -> bool:
    return isinstance(block, Table) and len(block.rows) > _MAX_SUMMARY_ROWS


def _shorten_table(block: Block) -> Block:
    if not (isinstance(block, Table) and _is_long_table(block)):
        return block
    caption = f"{block.caption} The appendix has all {len(block.rows):,} rows."
    return replace(block, caption=caption, rows=block.rows[:_MAX_SUMMARY_ROWS])
