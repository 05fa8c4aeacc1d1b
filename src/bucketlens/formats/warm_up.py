"""Compile or load the readers' kernels before timing starts."""

from pathlib import Path

from bucketlens.formats.paths import get_format_suffix
from bucketlens.formats.source import Source
from bucketlens.formats.uai import read_uai
from bucketlens.formats.wcsp import read_wcsp


def warm_up(path: str | Path | None = None) -> None:
    """Load the kernels for the format of `path`, or for all formats if it is None."""
    read_uai(Source(Path("tiny.uai"), b"BAYES 1 2 1 1 0 2 0.5 0.5"))
    if path is None or get_format_suffix(path) == ".wcsp":
        read_wcsp(Source(Path("tiny.wcsp"), b"tiny 1 2 1 9 2 1 0 0 1 1 5"))
