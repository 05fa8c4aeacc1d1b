rule evaluate_errors:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
        tree=ancient("<stages>/{instance}/{model}/{ordering}/tree.stage"),
        plan=get_selected_plan,
        heuristic=get_messages,
    output:
        errors="<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/errors.stage",
        partition="<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/partition.stage",
        tables="<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/error-tables.stage",
    log:
        "<study>/logs/{instance}/{model}/{ordering}/{mbe}/{bee}/job.log",
    params:
        settings=get_settings,
        required_bytes=get_required_bytes,
    threads: study.config.threads
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/evaluate_errors.py"


rule evaluate_metrics:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
        tree=ancient("<stages>/{instance}/{model}/{ordering}/tree.stage"),
        plan=get_selected_plan,
        heuristic=get_messages,
    output:
        metrics="<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/metrics.stage",
    log:
        "<study>/logs/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/job.log",
    params:
        settings=get_settings,
        required_bytes=get_required_bytes,
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/evaluate_metrics.py"


rule explain_gaps:
    input:
        get_planned_inputs,
    output:
        gaps="<stages>/{instance}/{model}/{gaps}/gaps.stage",
    log:
        "<study>/logs/{instance}/{model}/{gaps}/job.log",
    params:
        settings=get_settings,
    priority: 1  # the statistics and the trees wait for it
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/explain_gaps.py"
