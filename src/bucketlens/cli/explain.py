"""`bucketlens explain`"""

from pathlib import Path
from typing import Any

import click

from bucketlens.cli import options
from bucketlens.cli.interruption import handle_interrupts
from bucketlens.cli.output import (
    format_cost_fields,
    format_number,
    print_fields,
    print_json,
    print_table,
)
lazy from bucketlens.bucket_error.gap import Explanation
lazy from bucketlens.cli.inputs import Inputs
lazy from bucketlens.formats.results import read_result
lazy from bucketlens.report.picture import check_suffix
lazy from bucketlens.report.trees import draw_tree
lazy from bucketlens.solver.analyse import explain as explain_model

_MAX_SCOPE_NAMES = 8


@click.command()
@options.ibound(required=True)
@options.file_option("--solution", help="A result file.  [default: the best that solve finds]")
@options.solution_time_limit
@options.tree
@options.top
@options.model
@options.ordering
@options.heuristic
@options.threads
@options.seed
@options.json
def explain(
    solution: Path | None, tree: Path | None, extract: bool, top: int, json: bool, **arguments: Any
) -> None:
    """Split the gap between a solution and the bound among the buckets."""
    with handle_interrupts() as interrupt_handler:
        inputs = Inputs.pop_from(arguments)
        if tree:
            check_suffix(tree)
            inputs.check_output(tree, solution)
        inputs.warm_up("auto", "errors")
        model, order = inputs.read()
        assignment = read_result(solution, model) if solution else None
        inputs.print_notices(model)
        budget = interrupt_handler.create_budget()
        explanation = explain_model(
            model, solution=assignment, ordering=order, budget=budget, **arguments
        )
    if json:
        print_json(explanation.to_dict())
    else:
        _print_summary(explanation, top)
    if tree:
        draw_tree(explanation, model, extract=extract).save(tree)


def _print_summary(explanation: Explanation, top: int) -> None:
    model, record = explanation.model, explanation.to_dict()
    buckets = [bucket for bucket in record["buckets"] if bucket["error"] + bucket["regret"]]
    print_fields(
        {
            "i-bound": explanation.ibound,
            **format_cost_fields(model, explanation.cost),
            f"{'upper' if model.maximise else 'lower'} bound": format_number(explanation.bound),
            "gap": format_number(explanation.gap),
            "  from bucket errors": format_number(explanation.error.sum()),
            "  from regrets": format_number(explanation.regret.sum()),
            "buckets with a share": f"{len(buckets):,} of {len(record['buckets']):,}",
        }
    )
    if not (top and buckets):
        return

    def format_share(value: float) -> str:
        return f"{value / (explanation.error + explanation.regret).sum():.1%}"

    print_table(
        ["variable", "depth", "mini-buckets", "error", "regret", "share of gap"],
        (
            [
                *(bucket[key] for key in ("name", "depth", "mini_buckets")),
                *(f"{bucket[key]:.4g}" for key in ("error", "regret")),
                format_share(bucket["error"] + bucket["regret"]),
            ]
            for bucket in buckets[:top]
        ),
    )
    print_table(
        ["model table", "on the variables", "share of gap"],
        (
            [table["table"], _format_scope(table["scope"]), format_share(table["share"])]
            for table in record["tables"][:top]
        ),
    )


def _format_scope(names: list[str]) -> str:
    return ", ".join(names[:_MAX_SCOPE_NAMES]) + ", ..." * (len(names) > _MAX_SCOPE_NAMES)
