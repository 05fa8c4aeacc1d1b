rule compile_kernels:
    output:
        touch("<stages>/_compiled"),
    resources:
        mem_mb=request_memory(1024 * MB),
        runtime=20,
    script:
        "../scripts/compile_kernels.py"


rule download_instance:
    output:
        receipt=temp("<stages>/{instance}/{model}/download.stage"),
    log:
        "<study>/logs/{instance}/{model}/download.log",
    localrule: True  # compute nodes are often offline
    params:
        settings=get_settings,
    resources:
        mem_mb=100,
    script:
        "../scripts/download_instance.py"


# A user's model is no input: its digest is in the path, where its name and time cannot mislead.
rule read_model:
    input:
        compiled=ancient("<stages>/_compiled"),
        receipt=branch(
            lambda wildcards: find_settings(wildcards)["catalog_name"] is not None,
            "<stages>/{instance}/{model}/download.stage",
        ),
    output:
        model="<stages>/{instance}/{model}/model.stage",
    log:
        "<study>/logs/{instance}/{model}/job.log",
    wildcard_constraints:
        model=f"model{DIGEST}",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/read_model.py"


rule simplify_model:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
    output:
        model="<stages>/{instance}/{model}/{simplified}/model.stage",
    log:
        "<study>/logs/{instance}/{model}/{simplified}/job.log",
    params:
        settings=get_settings,
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/simplify_model.py"
