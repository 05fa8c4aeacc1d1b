"""The `report:` section of a study's config. Changing it only redraws."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Colours = Literal["YlOrRd", "YlOrBr", "YlGnBu", "viridis", "plasma", "inferno"]
ColourScale = Literal["linear", "sqrt", "log"]


class ReportSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str = Field("Bucket errors", description="The report's title.")
    detail: Literal["ibounds", "instances"] = Field(
        "ibounds",
        description="`instances` leaves out the figures and trees of each single i-bound.",
    )
    error: Literal["absolute", "relative"] = Field(
        "absolute", description="The mean error that colours trees and decides significance."
    )
    significance: float = Field(
        0.1,
        gt=0,
        le=1,
        description="An error is significant from this share of the largest at its i-bound.",
    )
    colours: Colours = Field("YlOrRd", description="The colour map of trees.")
    colour_scale: ColourScale = Field("sqrt", description="How errors spread over the colours.")
    figure_width: float | None = Field(
        None, ge=3, le=40, description="The width of plots in inches; by default, 7."
    )
    font: str | None = Field(None, description="The font of plots; by default, DejaVu Sans.")
    font_size: float | None = Field(
        None, ge=4, le=40, description="Its size in points; by default, 7.5."
    )
    figure_titles: bool = Field(True, description="Put a title on each plot.")
