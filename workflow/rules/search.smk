rule run_searches:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
        tree=ancient("<stages>/{instance}/{model}/{ordering}/tree.stage"),
        plan=get_selected_plan,
        original=lambda w: ancient(f"{root}/stages/{w.instance}/{Path(w.model).parts[0]}/model.stage"),
        heuristic=get_messages,
        errors=ancient("<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/errors.stage"),
    output:
        results="<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/search.stage",
    log:
        "<study>/logs/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/job.log",
        trace="<study>/logs/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/search.jsonl",
    params:
        settings=get_settings,
        required_bytes=get_required_bytes,
    priority: 1  # the longest jobs start first
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/run_searches.py"


rule measure_residuals:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
        tree=ancient("<stages>/{instance}/{model}/{ordering}/tree.stage"),
        plan=get_selected_plan,
        heuristic=get_messages,
        errors=ancient("<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/errors.stage"),
    output:
        residuals="<stages>/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/residuals.stage",
    log:
        "<study>/logs/{instance}/{model}/{ordering}/{mbe}/{bee}/{job}/job.log",
    params:
        settings=get_settings,
        required_bytes=get_required_bytes,
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/measure_residuals.py"


rule run_auto:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
    output:
        results="<stages>/{instance}/{model}/{job}/auto.stage",
    log:
        "<study>/logs/{instance}/{model}/{job}/job.log",
        trace="<study>/logs/{instance}/{model}/{job}/auto.jsonl",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/run_auto.py"


rule run_toulbar2:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
    output:
        results="<stages>/{instance}/{model}/{job}/toulbar2.stage",
    log:
        "<study>/logs/{instance}/{model}/{job}/job.log",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/run_toulbar2.py"
