"""PDF through Typst. Content goes in as data and is never read as markup."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

lazy import matplotlib
lazy import typst

from bucketlens.report.paths import TEMPLATES


@cache
def _load_fonts() -> Any:
    """Matplotlib's fonts, which figures are measured in, and the system's for other scripts."""
    return typst.Fonts(font_paths=[Path(matplotlib.get_data_path(), "fonts", "ttf")])


def compile_template(
    template: str, content: str, root: Path = TEMPLATES, file_format: Literal["pdf", "png"] = "pdf"
) -> bytes:
    """Compile a template, which finds `content` in its inputs and files under `root`."""
    source = (TEMPLATES / template).read_bytes()
    compiler = typst.Compiler(source, root, _load_fonts(), sys_inputs={"content": content})
    document = compiler.compile(format=file_format, pdf_tags=False)
    assert isinstance(document, bytes)
    return document


def convert_svg(svg: str, file_format: str) -> bytes:
    return compile_template(
        "picture.typ", svg, file_format="png" if file_format == "png" else "pdf"
    )
