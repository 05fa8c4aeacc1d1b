rule order_variables:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
    output:
        tree="<stages>/{instance}/{model}/{ordering}/tree.stage",
    log:
        "<study>/logs/{instance}/{model}/{ordering}/job.log",
    wildcard_constraints:
        ordering=rf"seed\d+{DIGEST}",
    params:
        settings=get_settings,
    threads: study.config.threads
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/order_variables.py"


# Only heuristics with `ordering_candidates` or a `partitioning` score need this.
rule select_plan:
    input:
        model=ancient("<stages>/{instance}/{model}/model.stage"),
        tree=ancient("<stages>/{instance}/{model}/{ordering}/tree.stage"),
    output:
        plan="<stages>/{instance}/{model}/{ordering}/{selection}/plan.stage",
        tree="<stages>/{instance}/{model}/{ordering}/{selection}/tree.stage",
    log:
        "<study>/logs/{instance}/{model}/{ordering}/{selection}/job.log",
    params:
        settings=get_settings,
        required_bytes=get_required_bytes,
    threads: study.config.threads
    resources:
        mem_mb=get_mem_mb,
        runtime=get_runtime,
    script:
        "../scripts/select_plan.py"


# Only instances with `auto` i-bounds need this: their jobs are known once their orderings are.
checkpoint wait_for_orderings:
    input:
        [root / path for path in plan.pending_trees],
    output:
        touch("<stages>/_orderings"),
    localrule: True


def complete_plan():
    global plan
    if plan.pending_trees:
        checkpoints.wait_for_orderings.get()
        plan = study.create_plan(memory_limit, SCRIPTS, are_orderings_final=True)
    return plan
