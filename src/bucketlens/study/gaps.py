"""The gap and the predicted effort of each run of an instance, at one solution."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from bucketlens.bucket_error.gap import explain_gap
from bucketlens.exceptions import LimitError
from bucketlens.minibucket.elimination import Heuristic, eliminate
from bucketlens.model.model import Model
from bucketlens.runtime.budget import Budget
from bucketlens.search.effort import estimate_effort
from bucketlens.solver.solve import find_solution
from bucketlens.study.manifest import Instance, Run
from bucketlens.study.stage_files import load


def explain_runs(
    instance: Instance, root: Path, settings: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yield each `key`, `effort`, `error` and `regret`, and the solver's result."""

    @cache
    def solve_model(path: Path) -> tuple[Model, dict[str, Any]]:
        model, limits = load(root / path), (settings["time_limit"], settings["seed"], 1)
        with suppress(LimitError):
            result = find_solution(model, *limits, Budget(cpu=True), settings["solver_bytes"])
            bound = result.upper_bound if model.maximise else result.lower_bound
            facts = {"status": result.status, "cost": result.cost, "bound": bound}
            return model, facts | {"assignment": result.assignment}
        return model, {"assignment": None}

    for ordering in instance.orderings:
        for run in ordering.runs:
            model, facts = solve_model(ordering.model)
            record = dict(facts)
            solution = record.pop("assignment")
            heuristic = _load_heuristic(model, run, root)
            budget, seconds = Budget(cpu=True), settings["probe_seconds"]
            effort = estimate_effort(model, heuristic, solution, budget, seconds)
            record |= {
                "key": [ordering.heuristic_name, ordering.seed, run.ibound],
                "effort": effort.to_dict(),
            }
            if solution is not None:
                with suppress(LimitError):
                    explanation = explain_gap(model, heuristic, solution)
                    record |= {k: getattr(explanation, k) for k in ("error", "regret")}
            yield record
            del heuristic


def _load_heuristic(model: Model, run: Run, root: Path) -> Heuristic:
    if run.heuristic and (root / run.heuristic).exists():
        heuristic: Heuristic = load(root / run.heuristic)
        return heuristic
    return eliminate(model, load(root / run.partition), matching=load(root / run.errors).matching)
