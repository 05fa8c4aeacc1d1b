rule plot_errors:
    input:
        tables="<stages>/{instance}/{statistics}/files",
    output:
        report(
            directory("<stages>/{instance}/{statistics}/{job}/files"),
            patterns=["figures/{run}/{figure}.svg"],
            caption="../captions/plots.rst",
            category="Errors",
            subcategory="{instance}",
            labels={"run": "{run}", "figure": "{figure}"},
        ),
    log:
        "<study>/logs/{instance}/{statistics}/{job}/job.log",
    wildcard_constraints:
        job=f"plots{DIGEST}",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_table_mem_mb,
        runtime=30,
    script:
        "../scripts/plot_errors.py"


rule write_report:
    input:
        parts=get_planned_inputs,
        summary="<stages>/_study/{summary}/files",
    output:
        report(
            directory("<stages>/_study/{summary}/{job}/files"),
            patterns=["figures/summaries/{figure}.svg"],
            caption="../captions/summaries.rst",
            category="Summaries",
            labels={"figure": "{figure}"},
        ),
    log:
        "<study>/logs/_study/{summary}/{job}/job.log",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_study_mem_mb,
        runtime=get_study_runtime,
    script:
        "../scripts/write_report.py"


def get_report(_):
    force_outputs(outdated_outputs)
    return root / complete_plan().report / "files"


# The only outputs with fixed names. They are among `outdated_outputs` unless they match the plan.
rule publish_report:
    input:
        report=get_report,
    output:
        index="<study>/index.html",
        pdf=report("<study>/report.pdf", caption="../captions/report.rst", category="Report"),
        manifest="<study>/manifest.json",
    log:
        "<study>/logs/_study/publish_report.log",
    localrule: True
    params:
        settings={},
    resources:
        mem_mb=200,
    script:
        "../scripts/publish_report.py"
