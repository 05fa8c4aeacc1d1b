"""The size, font and title of the figures that are drawn within a block."""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from bucketlens.report.settings import ReportSettings


@dataclass(frozen=True)
class FigureOptions:
    """The keywords that `plot_anytime` describes."""

    ax: Any = None
    figsize: tuple[float | None, float | None] = (None, None)
    font: str | None = None
    font_size: float | None = None
    title: str | bool = True
    follows_user_style: bool = True


FIGURE_OPTIONS = ContextVar("figure_options", default=FigureOptions(follows_user_style=False))  # noqa: B039


def apply_settings(settings: ReportSettings) -> AbstractContextManager[object]:
    """A report ignores the user's Matplotlib style, which no digest covers."""
    size, title = (settings.figure_width, None), settings.figure_titles
    options = FigureOptions(None, size, settings.font, settings.font_size, title, False)
    return FIGURE_OPTIONS.set(options)
