"""The longest chain of jobs in a finished study, which bounds its time on any number of cores."""

import json
from base64 import urlsafe_b64decode
from functools import cache


def read_jobs(working_directory):
    """Snakemake's record of each output: its `rule`, `input`, `starttime` and `endtime`."""
    directory = working_directory / ".snakemake/metadata"
    return {
        urlsafe_b64decode(
            "".join(p.lstrip("@") for p in path.relative_to(directory).parts)
        ).decode(): json.loads(path.read_text())
        for path in directory.rglob("*")
        if path.is_file()
    }


def find_critical_path(working_directory, target):
    """Return the rule, output and wall seconds of each job on the longest path to `target`."""
    jobs = read_jobs(working_directory)

    @cache
    def find_path(output):
        job = jobs[output]
        paths = (find_path(path) for path in job["input"] if path in jobs)
        longest = max(paths, key=lambda path: sum(step[2] for step in path), default=())
        return (*longest, (job["rule"], output, job["endtime"] - job["starttime"]))

    return find_path(target)
