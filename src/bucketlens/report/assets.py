"""Write the files of figures and tables, and return the blocks that display them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from bucketlens.analysis.tables import SEARCH_KEYS, Row, prepend_columns, write_csv
from bucketlens.report.document import Figure, Link, Table
from bucketlens.report.figure_options import FIGURE_OPTIONS
from bucketlens.report.latex import format_latex
from bucketlens.report.paths import get_instance_directory
from bucketlens.report.picture import Picture
from bucketlens.report.text import choose_format, format_value
from bucketlens.runtime.text import to_safe_name


@dataclass(frozen=True)
class AssetWriter:
    root: Path  # of the report
    directory: str  # relative to `root`
    keys: Row = field(default_factory=dict)  # of the instance or run that its files are about
    variants: Sequence[str] = ()  # of the study, whose order gives each its colour

    def create_child(self, name: str) -> AssetWriter:
        return replace(self, directory=f"{self.directory}/{name}")

    def select_instance(self, name: str) -> AssetWriter:
        directory = get_instance_directory(to_safe_name(name))
        return replace(self, directory=directory, keys={"instance": name})

    def write_text(self, name: str, text: str) -> str:
        """Write the file `name`, and return its path relative to `root`."""
        (self.root / self.directory).mkdir(parents=True, exist_ok=True)
        (self.root / (path := self._get_path(name))).write_text(text, "utf-8")
        return path

    def write_data(self, name: str, data: pd.DataFrame | Iterable[Row]) -> Link:
        table = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, dtype=object)
        missing_keys = {key: value for key, value in self.keys.items() if key not in table}
        link = Link("CSV", self._get_path(f"{name}.csv"))
        write_csv(self.root / link.path, prepend_columns(table, missing_keys))
        return link

    def write_picture(self, name: str, picture: Picture, label: str = "") -> list[Link]:
        links, picture = [], Picture(picture.title, picture.svg, picture.dot)  # renders it once
        for suffix in ["svg", "pdf"] + ["dot"] * (picture.dot is not None):
            links.append(Link(label + suffix.upper(), self._get_path(f"{name}.{suffix}")))
            picture.save(self.root / links[-1].path)
        return links

    def write_figure(
        self, name: str, picture: Picture, caption: str, data: pd.DataFrame | Iterable[Row]
    ) -> Figure:
        files = [*self.write_picture(name, picture), self.write_data(name, data)]
        if not FIGURE_OPTIONS.get().title:
            caption = f"{picture.title}. {caption}"
        return Figure(picture.title, caption, self._get_path(name), files)

    def write_table(
        self,
        name: str,
        caption: str,
        rows: Sequence[Row],
        formats: Mapping[str, str] = {},
        max_rows: int | None = None,
    ) -> Table:
        """`rows` map headings to text, numbers, None or links.

        The CSV has every digit and every row, and only it has the columns among `SEARCH_KEYS`.
        """
        columns = [key for key in rows[0] if key not in SEARCH_KEYS] if rows else []
        shown = rows[:max_rows]
        if len(shown) < len(rows):
            caption += f" These are the first {len(shown)}; the CSV has all."
        specs = {key: choose_format([r[key] for r in shown], formats.get(key)) for key in columns}
        cells = [
            [r[k] if isinstance(r[k], Link) else format_value(r[k], specs[k]) for k in columns]
            for r in shown
        ]
        numeric = [not any(isinstance(row[key], str | Link) for row in rows) for key in columns]
        values = ({k: v.text if isinstance(v, Link) else v for k, v in r.items()} for r in rows)
        table = Table(caption, columns, numeric, cells, [self.write_data(name, values)])
        table.files.append(Link("LaTeX", self.write_text(f"{name}.tex", format_latex(table))))
        return table

    def _get_path(self, name: str) -> str:
        """A download keeps only its own name, so that repeats the instance and i-bound."""
        prefix = f"{self.directory.rpartition('/')[2]}-" if self.keys else ""
        return f"{self.directory}/{prefix}{name}"
