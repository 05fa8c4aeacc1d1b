"""The report as data. The pages and the PDF both render these chapters.

Paths are relative to the results directory. Text is plain: no renderer reads it as markup.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from bucketlens.exceptions import InputError


@dataclass
class Link:
    text: str
    path: str


@dataclass
class Heading:
    text: str
    is_detail: bool = False  # in the PDF, the chapter continues in the appendix from here
    kind: Literal["heading"] = "heading"


@dataclass
class Paragraph:
    text: str
    kind: Literal["paragraph"] = "paragraph"


@dataclass
class Findings:
    """A list of (lead-in, sentence)."""

    points: list[tuple[str, str]]
    kind: Literal["findings"] = "findings"


@dataclass
class Definitions:
    """A list of (term, definition)."""

    points: list[tuple[str, str]]
    kind: Literal["definitions"] = "definitions"


@dataclass
class Table:
    caption: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str | Link]]
    files: list[Link]
    kind: Literal["table"] = "table"


@dataclass
class Figure:
    title: str
    caption: str
    stem: str  # with .svg and .pdf
    files: list[Link]
    is_printed: bool = True
    kind: Literal["figure"] = "figure"


@dataclass
class Explorer:
    """The interactive tree, which the PDF omits."""

    scripts: list[str]  # that define its data
    ibound: int | None = None
    kind: Literal["explorer"] = "explorer"


Block = Annotated[
    Heading | Paragraph | Findings | Definitions | Table | Figure | Explorer,
    Field(discriminator="kind"),
]


@dataclass
class Chapter:
    """One web page, and one section of the PDF."""

    path: str
    title: str
    blocks: list[Block]
    children: list[Chapter] = Field(default_factory=list)
    headline: str | None = None  # its finding, for the overview

    def to_json(self) -> bytes:
        return _get_adapter().dump_json(self)

    def iterate_paths(self) -> Iterator[list[Chapter]]:
        """Yield the chapters from this one to each of its descendants, in reading order."""
        yield [self]
        for child in self.children:
            for chapters in child.iterate_paths():
                yield [self, *chapters]


def write_chapter(directory: Path, chapter: Chapter) -> None:
    (directory / "chapter.json").write_bytes(chapter.to_json())


def read_chapter(directory: Path) -> Chapter | None:
    """The chapter that `write_chapter` stored in `directory`, if there is one."""
    path = directory / "chapter.json"
    try:
        return _get_adapter().validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError:
        raise InputError(f"{path}: is damaged: delete its directory and run again") from None


@cache
def _get_adapter() -> TypeAdapter[Chapter]:
    return TypeAdapter(Chapter)
