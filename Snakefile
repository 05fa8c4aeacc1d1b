"""A bucketlens study. Its settings are in docs/config.md, and its paths in docs/stage-files.md.

Each directory below an instance is named by a digest of one job's settings and code, and lies in
the directory of the job before it. A stage file is thus valid for as long as it exists, whatever
its time, so the stages take their inputs as `ancient`.
"""


include: "workflow/rules/common.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/ordering.smk"
include: "workflow/rules/mbe.smk"
include: "workflow/rules/bee.smk"
include: "workflow/rules/statistics.smk"
include: "workflow/rules/trees.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    localrule: True
    input:
        [root / path for path in plan.list_results()],
        "<study>/index.html",


onstart:
    start_run()


onsuccess:
    finish_run()
