def get_table_mem_mb(wildcards):
    """The tables of an instance grow with its model and its number of runs."""
    settings = find_settings(wildcards)
    run_count = sum(len(ordering["runs"]) for ordering in settings["instance"]["orderings"])
    return request_memory(600 * MB + min(settings["text_bytes"], 4 * MB) * (50 + 10 * run_count))


def get_study_mem_mb(wildcards, input):
    return request_memory((800 + len(input) // 2) * MB)


def get_study_runtime(wildcards, input):
    return 10 + len(input) // 100


rule tabulate_errors:
    input:
        get_planned_inputs,
    output:
        directory("<stages>/{instance}/{statistics}/files"),
    log:
        "<study>/logs/{instance}/{statistics}/job.log",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_table_mem_mb,
        runtime=30,
    script:
        "../scripts/tabulate_errors.py"


rule tabulate_searches:
    input:
        get_planned_inputs,
    output:
        report(
            directory("<stages>/_study/{summary}/files"),
            patterns=["statistics/{table}.csv"],
            caption="../captions/statistics.rst",
            category="Tidy tables",
            labels={"table": "{table}"},
        ),
    log:
        "<study>/logs/_study/{summary}/job.log",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_study_mem_mb,
        runtime=get_study_runtime,
    script:
        "../scripts/tabulate_searches.py"
