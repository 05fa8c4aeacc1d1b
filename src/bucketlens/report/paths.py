"""The paths of the report's files in the results directory. The Snakefile imports this module."""

from collections.abc import Sequence
from pathlib import Path

from bucketlens.runtime.text import to_safe_name

STATISTICS = "statistics"
SUMMARIES = "figures/summaries"
PAGES = "pages"

TEMPLATES = Path(__file__).with_name("templates")
PUBLISHED_CLAIMS = Path(__file__).with_name("published.toml")
# The files other than Python code that each rule reads, so that editing one reruns the rule.
DATA_FILES = {
    "draw_tree": [TEMPLATES / "picture.typ"],
    "plot_errors": [TEMPLATES / "picture.typ"],
    "write_report": [PUBLISHED_CLAIMS, *sorted(TEMPLATES.glob("[!.]*"))],
}


def get_chapter_id(instance: str, heuristic: str, heuristics: Sequence[str]) -> str:
    """The name of an instance's files, with the `heuristic` unless it is first in `heuristics`."""
    suffix = "" if heuristic == heuristics[0] else f"+{to_safe_name(heuristic)}"
    return to_safe_name(instance) + suffix


def get_page_path(name: str) -> str:
    return f"{PAGES}/{name}.html"


def get_instance_page(chapter_id: str) -> str:
    return get_page_path(f"instance-{chapter_id}")


def get_ibound_page(chapter_id: str, ibound: int) -> str:
    return get_page_path(f"ibound-{ibound}-{chapter_id}")


def get_instance_directory(chapter_id: str) -> str:
    return f"{SUMMARIES}/instances/{chapter_id}"


def get_ibound_directory(chapter_id: str, ibound: int) -> str:
    return f"figures/{chapter_id}-i{ibound}"
