# snakemake --profile profiles/slurm. See docs/clusters.md.
executor: slurm
jobs: 100
cores: 4  # the most that one submission asks for
local-cores: 2
latency-wait: 60
# Each rule takes its memory and time from the plan. Short jobs share a submission.
groups:
  read_model: prepare
  simplify_model: prepare
  order_variables: prepare
  eliminate_buckets: mbe
  evaluate_errors: mbe
group-components:
  prepare: 8
