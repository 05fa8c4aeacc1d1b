rule draw_tree:
    input:
        tables="<stages>/{instance}/{statistics}/files",
    output:
        report(
            directory("<stages>/{instance}/{statistics}/{job}/files"),
            patterns=["figures/{run}/{figure}.svg"],
            caption="../captions/trees.rst",
            category="Trees",
            subcategory="{instance}",
            labels={"run": "{run}", "figure": "{figure}"},
        ),
    log:
        "<study>/logs/{instance}/{statistics}/{job}/job.log",
    wildcard_constraints:
        job=f"trees{DIGEST}",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_table_mem_mb,
        runtime=30,
    script:
        "../scripts/draw_tree.py"
