"""`bucketlens estimate`"""

from collections.abc import Callable
from typing import Any

import click

from bucketlens.cli import options
from bucketlens.cli.interruption import handle_interrupts
from bucketlens.cli.output import format_cost_fields, print_fields, print_json, print_table
from bucketlens.runtime.text import format_duration
lazy from bucketlens.cli.inputs import Inputs
lazy from bucketlens.model.model import Model
lazy from bucketlens.runtime.memory import format_size
lazy from bucketlens.solver.estimation import Estimate
lazy from bucketlens.solver.estimation import estimate as estimate_model


def _parse_ibounds(text: str) -> list[int]:
    items = text.replace(",", " ").split()
    if not (items and all(item.isdecimal() and len(item) < 8 and int(item) for item in items)):
        raise click.BadParameter(f"{text!r} is not a list of i-bounds from 1, such as 4,8,12")
    return [int(item) for item in items]


@click.command()
@click.option(
    "--ibounds",
    type=_parse_ibounds,
    metavar="I,I,...",
    help="The i-bounds to probe.  [default: rising, while a larger one may be faster]",
)
@options.solution_time_limit
@options.memory
@options.model
@options.ordering
@options.heuristic
@options.threads
@options.seed
@options.json
def estimate(json: bool, **arguments: Any) -> None:
    """Predict the time to a proof at each i-bound, and recommend one."""
    with handle_interrupts() as interrupt_handler:
        inputs = Inputs.pop_from(arguments)
        inputs.warm_up("auto")
        model, order = inputs.read()
        inputs.print_notices(model)
        budget = interrupt_handler.create_budget()
        result = estimate_model(model, ordering=order, budget=budget, **arguments)
    if json:
        print_json(result.to_dict())
    else:
        _print_summary(model, result)


def _print_summary(model: Model, result: Estimate) -> None:
    side = "upper" if model.maximise else "lower"
    advice = "none: no proof is within reach, which is a day"
    for row in result.ibounds:
        if row["ibound"] == result.recommended_ibound:
            preparation = row["build_seconds"] + result.ordering_seconds
            middle, *limits = (
                preparation + row[f"{k}_seconds"] for k in ("estimated", "min", "max")
            )
            advice = (
                f"{row['ibound']}: a proof in about {format_duration(middle)} "
                f"({_format_optional(format_duration, *limits)}), ordering included"
            )
    fields = {"recommended i-bound": advice}
    if result.cost is None:
        fields["solution"] = "there is none" if result.is_optimal else "none found"
    else:
        fields |= format_cost_fields(model, result.cost)
        fields["solution"] = (
            "optimal" if result.is_optimal else "not proved; a better one takes less"
        )
    print_fields(fields)
    print_table(
        ["i-bound", "memory", f"{side} bound", "build", "nodes", "search", "search range", "total"],
        (
            [
                row["ibound"],
                format_size(row["table_bytes"]),
                _format_optional("{:.8g}".format, row[f"{side}_bound"]),
                _format_optional(format_duration, row["build_seconds"]),
                _format_optional("{:.1e}".format, row["estimated_nodes"]),
                _format_optional(format_duration, row["estimated_seconds"]),
                _format_optional(format_duration, row["min_seconds"], row["max_seconds"]),
                _format_optional(format_duration, row["total_seconds"])
                if row["fits"]
                else "does not fit",
            ]
            for row in result.ibounds
        ),
    )


def _format_optional(format_value: Callable[[float], str], *values: Any) -> str:
    return "n/a" if None in values else " to ".join(dict.fromkeys(map(format_value, values)))
