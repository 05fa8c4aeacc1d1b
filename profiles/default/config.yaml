# Snakemake applies this to every run of the Snakefile.
scheduler: greedy
# Or every ready job is weighed again each time one ends: quadratic, with 600 instances.
scheduler-subsample: 32
# A path identifies its content, so Snakemake's record of settings and code is not needed.
rerun-triggers: [mtime]
# A failed download or a lack of memory stops only the jobs that depend on it.
keep-going: true
# After a kill, the next run just goes on. The study holds a lock that dies with its process.
rerun-incomplete: true
nolock: true
