"""Trees with chosen errors, and small studies run through the real stages in one process."""

from pathlib import Path

import numpy as np

from bucketlens.analysis.searches import add_gaps
from bucketlens.analysis.tables import TABLE_NAMES, write_tables
from bucketlens.bucket_error.errors import BucketErrors, Moments
from bucketlens.bucket_error.evaluation import evaluate_errors
from bucketlens.bucket_error.histogram import HISTOGRAM_EDGES
from bucketlens.minibucket.elimination import eliminate
from bucketlens.minibucket.plan import plan_partition
from bucketlens.model.model import Model
from bucketlens.ordering.min_fill import find_ordering
from bucketlens.ordering.pseudo_tree import PseudoTree, pseudo_tree
from bucketlens.report.builder import build_report
from bucketlens.report.chapters.instance import build_instance_chapter
from bucketlens.report.chapters.trees import build_tree_chapter
from bucketlens.report.document import write_chapter
from bucketlens.report.figure_options import apply_settings
from bucketlens.report.inputs import read_inputs
from bucketlens.report.paths import get_chapter_id
from bucketlens.report.settings import ReportSettings
from bucketlens.runtime.text import to_safe_name
from bucketlens.search.driver import search_model
from bucketlens.search.options import SearchOptions
from bucketlens.search.residuals import estimate_residuals, sample_residuals
from bucketlens.study.gaps import explain_runs
from bucketlens.study.manifest import Instance, Manifest, Ordering, Problem, Run
from bucketlens.study.stage_files import save_stage
from bucketlens.study.tabulation import tabulate_errors, tabulate_searches

VARIANTS = {
    "depth 0": {"record_visits": True},
    "_depth $2$": {"lookahead": 2},
    "best-first": {"algorithm": "best-first"},
}
HEURISTICS = {"MBE-MM": True, "=<b>no</b> $matching": False}  # by name: whether it matches
UNUSUAL_TITLE = '=<i>"é"</i> $a_{$ #b *c*'
UNUSUAL_ID = to_safe_name(UNUSUAL_TITLE)
UNUSUAL_NAMES = [
    "<b>x</b>",
    "</script><i>",
    '"quoted\\',
    "=1+1",
    "$a_{$",
    "#panic()",
    "a&amp;b",
    "\\N é 名",
    "NA",
    "'=x",
    "bell\x07",
]


def create_random_parents(rng, node_count, chain_probability=0.6):
    """A tree in preorder: each node's parent is the previous node, or one of its ancestors."""
    parents, path = [-1], [0]
    for node in range(1, node_count):
        while len(path) > 1 and rng.random() > chain_probability:
            path.pop()
        parents.append(path[-1])
        path.append(node)
    return parents


def create_errors(parents, means, grey=(), ibound=2):
    """Node p is variable p - 1. Relative errors are a tenth of the absolute ones."""
    count, means = len(parents), np.asarray(means, float)
    depth, size, zeros = np.full(count, -1), np.ones(count, int), np.zeros(count, int)
    for node in range(1, count):
        depth[node] = depth[parents[node]] + 1
    for node in range(count - 1, 0, -1):
        size[parents[node]] += size[node]
    tree = PseudoTree(
        np.arange(count) - 1, np.array(parents), depth, size, zeros + 2, zeros, zeros, zeros
    )
    split = (means > 0) | np.isin(np.arange(count), grey)
    absolute, relative = (Moments(4 * split, m, m**2, 3 * m) for m in (means, means / 10))
    return BucketErrors(
        *(tree, ibound, True, 100, 0, 0.0),
        *(1 + split, 2 + 3 * split, 4 * split, zeros > 0, zeros.copy(), zeros.copy(), zeros.copy()),
        *(absolute, relative, np.zeros((count, len(HISTOGRAM_EDGES)), int)),
    )


def create_grid(side, names=(), name="grid", maximise=False):
    rng, count = np.random.default_rng(side), side * side
    pairs = [(v, v + 1) for v in range(count) if (v + 1) % side]
    pairs += [(v, v + side) for v in range(count - side)]
    tables = [(pair, rng.random((3, 3))) for pair in pairs]
    labels = [*names, *(f"x{v}" for v in range(len(names), count))]
    variables = dict.fromkeys(labels, 3) if names else [3] * count
    return Model.from_costs(variables, tables, name=name, maximise=maximise)


def run_stages(model, ibound, seed=0, matching=True, ordering=None):
    tree = pseudo_tree(model, ordering or find_ordering(model, tries=3, seed=seed))
    heuristic = eliminate(model, plan_partition(model, tree, ibound), matching=matching)
    return heuristic, evaluate_errors(heuristic, samples=30, seed=seed)


class SampleStudy:
    """Does what the workflow's rules do, with stage files in `directory`."""

    def __init__(self, directory, variants=VARIANTS):
        self.directory, self.variants, self.instances = directory, variants, []

    def save(self, value):
        path = self.directory / f"{len(list(self.directory.iterdir()))}.stage"
        save_stage(path, value)
        return path

    def add_instance(
        self,
        model,
        ibounds,
        seeds=(0,),
        searched=(),
        heuristic_count=1,
        generated=False,
        ordering=None,
    ):
        path, orderings = self.save(model), []
        for name, matching in list(HEURISTICS.items())[:heuristic_count]:
            for seed in seeds:
                stages = [run_stages(model, ibound, seed, matching, ordering) for ibound in ibounds]
                runs = [
                    self.create_run(model, h, errors, errors.ibound in searched)
                    for h, errors in stages
                ]
                tree = self.save(stages[0][1].tree)
                orderings.append(
                    Ordering(heuristic_name=name, seed=seed, model=path, tree=tree, runs=runs)
                )
        facts = {
            "family": "=grids",
            "source": "a.uai",
            "checksum": "5e" * 32,
            "evidence_checksum": None,
        }
        self.instances.append(
            instance := Instance(
                id=to_safe_name(model.name),
                name=model.name,
                generated=generated,
                model=path,
                orderings=orderings,
                **facts,
            )
        )
        if searched:
            settings = {"time_limit": 1, "seed": 0, "solver_bytes": 1 << 28, "probe_seconds": 0.02}
            instance.gaps = self.save(list(explain_runs(instance, self.directory, settings)))

    def create_run(self, model, heuristic, errors, is_searched):
        run = Run(
            ibound=errors.ibound,
            bytes=heuristic.plan.bytes,
            samples=30,
            partition=self.save(heuristic.plan),
            errors=self.save(errors),
            error_tables=Path(),
            heuristic=None,
            seconds={"heuristic": 0.01, "errors": 0.02},
        )
        if is_searched:
            results = {
                name: search_model(model, heuristic, SearchOptions(**options), errors=errors)
                for name, options in self.variants.items()
            }
            residuals = {"real": sample_residuals(heuristic, 2)}
            for name, samples in (("errors", 0), ("sampled", 4)):
                residuals[name] = estimate_residuals(heuristic, errors, 2, samples=samples)
            run.searches = dict.fromkeys(results, self.save(results))
            run.residuals = self.save({2: residuals})
        return run

    def tabulate(self, instances):
        tables = tabulate_errors(instances, self.directory, ReportSettings().model_dump())
        tables |= tabulate_searches(instances, self.directory, self.variants)
        return tables | {"runs": add_gaps(tables["runs"], tables["searches"])}

    def write_report(self, output_directory, **settings):
        settings, parts, names = ReportSettings(**settings).model_dump(), [], list(HEURISTICS)
        for instance in self.instances:
            parts.append(tables := self.directory / f"tables-{instance.id}")
            write_tables(tables / "statistics", self.tabulate([instance]))
            heuristics = dict.fromkeys(ordering.heuristic_name for ordering in instance.orderings)
            for name in heuristics:
                job = {"report": settings, "heuristic": name, "is_compared": name != names[0]}
                job["chapter_id"] = get_chapter_id(instance.name, name, names)
                for build_chapter in (build_tree_chapter, build_instance_chapter):
                    parts.append(part := self.directory / f"part-{len(parts)}")
                    inputs = read_inputs(tables, TABLE_NAMES, job, part)
                    with apply_settings(inputs.settings):
                        write_chapter(part, build_chapter(inputs))
        parts.append(summary := self.directory / "summary")
        write_tables(summary / "statistics", self.tabulate(self.instances))
        problem = Problem(
            instance="big",
            seed=0,
            ibound=30,
            stage="errors",
            status="skipped",
            reason="needs 41 GiB",
        )
        config = {"report": settings, "search": {"variants": self.variants, "time_limit": 2}}
        manifest = Manifest(
            seeds=[0, 1],
            heuristics=names,
            instances=self.instances,
            problems=[problem],
            config=config,
            versions={"numpy": "2.99"},
        )
        build_report(manifest.model_dump(), parts, output_directory)
