"""A job's mini-bucket heuristic: mapped from its stage file, or built if none is stored."""

import time

from bucketlens.minibucket.elimination import Heuristic, eliminate
from bucketlens.minibucket.plan import plan_partition
from bucketlens.study.jobs import Job


def load_heuristic(job: Job) -> tuple[Heuristic, float]:
    """Return the heuristic of `job`, and the CPU seconds that selecting its plan and MBE took."""
    if "heuristic" in job.inputs:
        return job.load("heuristic"), job.read_facts("heuristic")["seconds"]
    model, tree, settings = job.load("model"), job.load("tree"), job.settings
    options = {"matching": settings["matching"], "threads": job.threads}
    iteration_count = settings["shifting_iterations"]
    small_plan = plan_partition(model, tree, 1, shifting_iterations=min(iteration_count, 1))
    eliminate(model, small_plan, **options)  # loads the kernels, untimed
    start_time = time.process_time()
    if "plan" in job.inputs:
        plan = job.load("plan")
        start_time -= job.read_facts("plan")["seconds"]
    else:
        plan = plan_partition(model, tree, settings["ibound"], shifting_iterations=iteration_count)
    heuristic = eliminate(model, plan, **options)
    return heuristic, time.process_time() - start_time
