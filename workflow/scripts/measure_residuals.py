"""Real look-ahead residuals, and their estimates with and without samples."""

from bucketlens.study.jobs import run_stage
lazy from bucketlens.search.residuals import estimate_residuals, sample_residuals
lazy from bucketlens.study.heuristics import load_heuristic

with run_stage(snakemake, "residuals") as job:
    errors, (heuristic, _) = job.load("errors"), load_heuristic(job)
    seed, settings = job.settings["seed"], job.settings["residuals"]
    samples, estimate_samples = settings["samples"], settings["estimate_samples"]
    residuals = {
        depth: {
            # Another seed, so that an estimate is not judged on the paths that it sampled.
            "real": sample_residuals(heuristic, depth, samples=samples, seed=seed + 1),
            "sampled": estimate_residuals(
                heuristic, errors, depth, samples=estimate_samples, seed=seed
            ),
            "errors": estimate_residuals(heuristic, errors, depth, samples=0),
        }
        for depth in settings["depths"]
    }
    job.save("residuals", residuals)
