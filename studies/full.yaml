# The error study on every instance of the catalog, with summaries by family.
#   snakemake --cores 16 --configfile studies/full.yaml

instances: [pedigree, grid, pdb]
results: results-full

ibounds:
  pedigree: [2, 6, 10, 14, 18]
  grid: [2, 6, 10, 14, 18]
  pdb: [1, 2, 3, 4]

# Messages live only in the memory of the job that evaluates their errors.
keep_messages: false
memory: 2G
errors:
  keep_tables: 0

explain: {instances: []}

search:
  instances: []

report:
  title: Bucket errors on the full benchmarks
  detail: instances
