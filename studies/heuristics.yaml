# What do error, cost shifting and the race of orderings each save, at one i-bound?
#   snakemake --cores 16 --configfile studies/heuristics.yaml

instances: [
  pedigree7, pedigree9, pedigree34, pedigree44,
  50-20-5, 75-23-5, 75-26-5, 90-30-5,
  pdb1btn, pdb1dvo, pdb1jhg, pdb3nul,
]
results: results-heuristics

# MBE-MM needs about a million nodes or more, and still reaches a proof.
ibounds:
  pedigree7: [12]
  pedigree34: [12]
  pedigree: [10]
  50-20-5: [8]
  grid: [11]
  pdb1btn: [2]
  pdb1dvo: [2]
  pdb: [1]

heuristics:
  MBE-MM: {}
  error: {partitioning: error}
  shifting: {shifting_iterations: 10}
  race: {ordering_candidates: 16}
  shifting and race: {shifting_iterations: 10, ordering_candidates: 16}
  guided: {partitioning: error, shifting_iterations: 10, ordering_candidates: 16}

keep_messages: false
errors:
  samples: 10000
  keep_tables: 0
explain: {instances: []}
repeats:
  count: 1
  search: true

search:
  time_limit: 15
  auto: false
  variants:
    depth 0: {lookahead: 0}

report:
  title: Heuristics, compared
  detail: instances
