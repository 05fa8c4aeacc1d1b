"""A study's progress on stderr: one live line on a terminal, or a line for each tenth."""

import sys

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Column


class ProgressDisplay:
    def __init__(self) -> None:
        label_column = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._progress = Progress(
            TimeElapsedColumn(),
            BarColumn(20),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False, table_column=label_column),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            expand=True,
            redirect_stdout=False,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._progress.add_task("", total=None)
        self._label, self._percent = "", 0
        self._progress.start()

    def show_label(self, label: str) -> None:
        if not self._label:
            self._print_line(0, label)
        self._label = label
        self._progress.update(self._task, description=label)

    def show_count(self, done_count: int, total_count: int | None) -> None:
        """No share is shown while `total_count` is unknown, and a share never falls."""
        if total_count is None:
            return
        previous, self._percent = self._percent, max(self._percent, 100 * done_count // total_count)
        self._progress.update(self._task, total=100, completed=self._percent)
        if done_count == total_count:
            self.stop()
        elif self._percent // 10 > previous // 10:
            self._print_line(self._percent, self._label)

    def stop(self) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def _print_line(self, percent: int, label: str) -> None:
        if self._progress.disable:
            print(f"{percent:3}%  {label}", file=sys.stderr, flush=True)
