"""Render the report as static pages and as a PDF."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bucketlens.exceptions import InputError
from bucketlens.report.document import Chapter
from bucketlens.report.glossary import define_terms
from bucketlens.report.paths import PAGES, TEMPLATES
from bucketlens.report.print_layout import arrange_for_print
from bucketlens.report.typesetting import compile_template
from bucketlens.runtime.files import write_atomically

ASSETS = ("style.css", "explorer.js", "explorer-details.js", "explorer-view.js")
_NEARBY_COUNT = 20  # chapters listed each side of a page's own: all on every page would grow as n²


def write_pages(document: Chapter, output_directory: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html")
    for name in ASSETS:
        _write_file(output_directory / PAGES / name, (TEMPLATES / name).read_bytes())
    indices = {part.path: position for position, part in enumerate(document.children)}
    for ancestry in document.iterate_paths():
        path = ancestry[-1].path
        parts = (
            _select_nearby(document.children, indices[ancestry[1].path])
            if ancestry[1:]
            else document.children
        )
        blocks, root = define_terms(ancestry[-1].blocks, set()), "../" * path.count("/")
        text = template.render(ancestry=ancestry, blocks=blocks, parts=parts, root=root)
        _write_file(output_directory / path, text.encode())


def _select_nearby(parts: list[Chapter], index: int) -> list[Chapter]:
    first = max(0, min(index - _NEARBY_COUNT, len(parts) - 2 * _NEARBY_COUNT - 1))
    return parts[first : first + 2 * _NEARBY_COUNT + 1]


def write_pdf(document: Chapter, output_directory: Path) -> None:
    printed = arrange_for_print(document).to_json().decode()
    try:
        content = compile_template("report.typ", printed, output_directory)
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"report.pdf: {cause}: run `snakemake -R draw_tree plot_errors`"
        ) from error
    _write_file(output_directory / "report.pdf", content)


def _write_file(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
