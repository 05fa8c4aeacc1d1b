"""A figure or tree that displays in a notebook and is saved in several formats."""

from collections.abc import Callable
from pathlib import Path

lazy from matplotlib.figure import Figure

from bucketlens.exceptions import InputError
from bucketlens.report.typesetting import convert_svg
from bucketlens.runtime.files import write_atomically


def check_suffix(path: str | Path, *, dot: bool = True) -> str:
    """Return the format that the suffix of `path` names. `dot` is allowed only for trees."""
    suffixes = [".svg", ".pdf", ".png"] + [".dot"] * dot
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}")
    return suffix[1:]


class Picture:
    """A figure or tree. It displays itself in a notebook.

    `figure` is a plot's Matplotlib figure, and None for a tree. Changes to it show in the picture.
    """

    def __init__(
        self,
        title: str,
        svg: str | Callable[[], str],
        dot: str | None = None,
        figure: Figure | None = None,
    ) -> None:
        self.title, self._svg, self.dot, self.figure = title, svg, dot, figure

    @property
    def svg(self) -> str:
        return self._svg if isinstance(self._svg, str) else self._svg()

    def save(self, path: str | Path) -> None:
        """Write SVG, PDF or PNG, or DOT for a tree, according to the suffix of `path`."""
        file_format = check_suffix(path, dot=self.dot is not None)
        source = self.dot if file_format == "dot" and self.dot else self.svg
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(
                source.encode()
                if file_format in ("svg", "dot")
                else convert_svg(source, file_format)
            )

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"Picture({self.title!r})"
