"""Start-up, compiling and the studies, as whole processes."""

import os
import re
import tempfile
from pathlib import Path

from common import (
    BUCKETLENS,
    ROOT,
    create_parser,
    measure_min_time,
    measure_process,
    print_table,
    read,
)
from critical_path import find_critical_path

import bucketlens as bl
from bucketlens.study.manifest import read_manifest

OVERHEAD_MB = 300  # megabytes, beside 1.3 times a job's tables and cache


def measure_study(directory, config, *settings, **keywords):
    command = [
        BUCKETLENS.with_name("snakemake"),
        "--cores",
        "16",
        "--snakefile",
        ROOT / "Snakefile",
    ]
    command += ["--configfile", ROOT / config, "--config", *settings]
    return measure_process(*command, cwd=directory, **keywords)[0]


def iterate_timings(data, directory):
    (directory / "instances").symlink_to(ROOT / "instances")
    (directory / "tiny.uai").write_text("MARKOV 2 2 2 1 2 0 1 4 0.1 0.2 0.3 0.4")
    solve = (BUCKETLENS, "solve", directory / "tiny.uai")

    def create_cold_environment(name):
        return {**os.environ, "BUCKETLENS_CACHE": str(directory / name)}

    yield (
        "`bucketlens --help`",
        0.2,
        measure_min_time(measure_process, BUCKETLENS, "--help", runs=5),
    )
    yield "First compile", 45, measure_process(*solve, env=create_cold_environment("a"))[0]
    yield "`solve` on a tiny model", 1, measure_min_time(measure_process, *solve, runs=5)
    seconds = measure_study(
        directory, "config.yaml", "results=generated", env=create_cold_environment("b")
    )
    yield "Default study, compiling included", 180, seconds
    yield "Default study, once compiled", 60, measure_study(directory, "config.yaml")

    paper = (directory, "studies/paper.yaml", f"mirror={data / 'instances'}")
    yield "Paper study", 145, measure_study(*paper, "results=paper")
    path = find_critical_path(directory, "paper/index.html")
    yield (
        f"Its critical path: {', '.join(rule for rule, *_ in path)}",
        30,
        sum(step[2] for step in path),
    )
    yield "The same again, with nothing to do", 3, measure_study(*paper, "results=paper")
    reduced = ("results=reduced", "repeats={count: 0}", "search={instances: []}")
    yield "Paper study, one seed and no searches", 180, measure_study(*paper, *reduced)

    model, widths = read(data, "90-38-5"), []

    def find_width(seed):
        widths.append(bl.pseudo_tree(model, bl.find_ordering(model, seed=seed)).width)

    seconds = max(measure_min_time(find_width, seed, runs=1) for seed in range(5))
    yield f"Ordering 90-38-5, slowest of 5 seeds: widths {min(widths)} to {max(widths)}", 5, seconds


def iterate_memory_rows(results):
    """For each stage, the job that comes nearest to its memory allowance."""
    rows_by_stage = {}
    for instance in read_manifest(results / "manifest.json").instances:
        for run in instance.orderings[0].runs:
            for path in {run.heuristic, run.errors, *run.searches.values()}:
                log = results / "logs" / path.parent.relative_to("stages") / "job.log"
                peak_mib = int(re.search(r"(\d+) MiB\n$", log.read_text())[1])
                megabytes = (
                    run.bytes + bl.SearchOptions.cache_bytes * (path.stem == "search")
                ) / 1e6
                rows_by_stage.setdefault(path.stem, []).append(
                    {
                        "Stage": path.stem,
                        "Job": f"{instance.name}, i = {run.ibound}",
                        "Tables and cache (MB)": megabytes,
                        "Allowed (MB)": 1.3 * megabytes + OVERHEAD_MB,
                        "Peak (MB)": peak_mib * 2**20 / 1e6,
                    }
                )
    for rows in rows_by_stage.values():
        yield max(rows, key=lambda row: row["Peak (MB)"] / row["Allowed (MB)"])


def main():
    data = create_parser(__doc__).parse_args().data.resolve()
    with tempfile.TemporaryDirectory() as directory:
        timings = iterate_timings(data, Path(directory))
        print_table(
            {"What": label, "Target (s)": target, "Time (s)": t} for label, target, t in timings
        )
        print_table(iterate_memory_rows(Path(directory, "paper")))


if __name__ == "__main__":
    main()
