"""The public benchmarks, by name.

The instances come from the UAI competitions, as collected by Rina Dechter's group at UC Irvine
(dechterlab/uai-competitions and dechterlab/uai-benchmark-mmap, MIT licence).
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bucketlens.runtime.files import get_cache_directory


@dataclass(frozen=True)
class CatalogEntry:
    name: str
    family: str
    file: str  # below a mirror, and below the cache
    size: int
    sha256: str
    url: str  # pinned to a commit

    @property
    def cache_path(self) -> Path:
        return get_cache_directory() / "instances" / self.file


@cache
def load_catalog() -> dict[str, CatalogEntry]:
    _, *rows = csv.reader(Path(__file__).with_suffix(".tsv").read_text().splitlines(), "excel-tab")
    return {
        name: CatalogEntry(name, family, file, int(size), sha256, url)
        for name, family, file, size, sha256, url in rows
    }
