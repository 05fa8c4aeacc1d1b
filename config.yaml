# The default study, which `make` runs. Every setting is described in docs/config.md.

# Drop a model into instances/, or list files, globs and catalog names such as pedigree9 here.
instances:
  - instances
results: results
seed: 0

# An instance that is not named here gets i-bounds that suit it and this machine.
ibounds:
  generated-pedigree: [2, 4, 6, 8, 10]
  generated-grid: [2, 4, 6, 10, 14]
  generated-protein: [1, 2, 3, 4]

heuristics:
  MBE-MM: {}  # as in the papers
  guided: {partitioning: error, shifting_iterations: 10, ordering_candidates: 16}

errors:
  samples: 100000

search:
  ibounds:
    generated-pedigree: [4, 6, 8]
    generated-grid: [2, 4, 6]
    generated-protein: [1, 2, 3]
  time_limit: 2  # CPU seconds for each search
  variants:
    depth 0: {lookahead: 0}
    depth 1: {lookahead: 1}
    depth 2: {lookahead: 2}
    depth 4: {lookahead: 4}

report:
  colour_scale: sqrt
