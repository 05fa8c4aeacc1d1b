"""The tables of one instance and heuristic, from which its figures are drawn."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from bucketlens.analysis.summaries import select_main_seed
from bucketlens.analysis.tables import Row, StudyTables, group_table, read_tables, to_rows
from bucketlens.report.assets import AssetWriter
from bucketlens.report.paths import (
    STATISTICS,
    get_ibound_directory,
    get_instance_directory,
)
from bucketlens.report.settings import ReportSettings
from bucketlens.report.text import ModelInfo, format_instance
from bucketlens.runtime.plugins import BUILT_IN


@dataclass(frozen=True)
class InstanceInputs:
    tables: StudyTables  # of one instance
    heuristic: str
    is_compared: bool  # whether the study has other heuristics
    chapter_id: str
    settings: ReportSettings
    output_directory: Path

    @cached_property
    def runs(self) -> pd.DataFrame:
        """On every seed."""
        return self.tables.runs[self.tables.runs["heuristic"] == self.heuristic]

    @cached_property
    def main_runs(self) -> list[Row]:
        """On the first seed, which trees and per-bucket figures show."""
        return to_rows(select_main_seed(self.runs))

    @cached_property
    def info(self) -> ModelInfo:
        info = ModelInfo.from_run(self.main_runs[0])
        return info._replace(suffix=self._suffix)

    @property
    def title(self) -> str:
        return format_instance(self.main_runs[0]) + self._suffix

    @property
    def featured_ibound(self) -> int:
        """The highest i-bound whose gap has a cause; or else the highest with error."""
        run = max(
            self.main_runs,
            key=lambda r: ((r["gap_error"] or 0) > 1e-6, r["coloured"] > 0, r["ibound"]),
        )
        return int(run["ibound"])

    @property
    def _suffix(self) -> str:
        """The heuristic's name if there are several, and the plug-ins that built it."""
        run = self.main_runs[0]
        plugins = {"partitioning": run["partitioning"], "ordering": run["ordering_method"]}
        names = [
            name
            for kind, own in BUILT_IN.items()
            if (name := plugins.get(kind)) and name not in own
        ]
        return "".join(f", {name}" for name in [self.heuristic] * self.is_compared + names)

    def split_table(self, table: pd.DataFrame) -> dict[int, pd.DataFrame]:
        """The rows of `table` for each of `main_runs`, by i-bound."""
        seed = self.main_runs[0]["seed"]
        own = table[(table["heuristic"] == self.heuristic) & (table["seed"] == seed)]
        groups = group_table(own, ["ibound"])
        return {run["ibound"]: groups.get((run["ibound"],), own[:0]) for run in self.main_runs}

    def create_writer(self, ibound: int | None = None) -> AssetWriter:
        """A writer for the figures of `ibound`, or for those across all i-bounds."""
        keys = {key: self.main_runs[0][key] for key in ("instance", "heuristic", "seed")}
        if ibound is None:
            return AssetWriter(self.output_directory, get_instance_directory(self.chapter_id), keys)
        directory = get_ibound_directory(self.chapter_id, ibound)
        return AssetWriter(self.output_directory, directory, keys | {"ibound": ibound})


def read_inputs(
    directory: Path, names: Iterable[str], job: Row, output_directory: Path
) -> InstanceInputs:
    """Read the tables `names` of the instance in `directory`, for a `job` of the study's plan."""
    tables, settings = read_tables(directory / STATISTICS, names), ReportSettings(**job["report"])
    return InstanceInputs(
        tables, job["heuristic"], job["is_compared"], job["chapter_id"], settings, output_directory
    )
