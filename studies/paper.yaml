# The experiments of both papers, on their own instances.
#   snakemake --cores 16 --configfile studies/paper.yaml
# For the look-ahead paper's 6 hours a search, add: --config 'search={time_limit: 21600}'
# For one seed and no searches, add: --config 'repeats={count: 0}' 'search={instances: []}'

instances: [pedigree40, 90-38-5, pdb3nul, pedigree7, 75-25-5, pdb1btn]
results: results-paper

# The bucket-errors paper.
ibounds:
  pedigree40: [2, 4, 6, 8, 10, 12, 14, 16, 18]
  90-38-5: [2, 4, 6, 8, 10, 12, 14, 16, 18]
  pdb3nul: [1, 2, 3, 4, 5]
  "*": []
matching: true
errors:
  samples: 1000000
repeats:
  count: 2
  samples: 20000

explain: {instances: []}

# The look-ahead paper: one instance of each benchmark, at i-bounds where search is not instant.
search:
  instances: [pedigree7, 75-25-5, pdb1btn]
  ibounds:
    pedigree7: [6, 10, 14]
    75-25-5: [6, 8, 10]
    pdb1btn: [1, 2, 3]
  time_limit: 5
  variants:
    depth 0: {lookahead: 0}
    depth 1: {lookahead: 1}
    depth 2: {lookahead: 2}
    depth 3: {lookahead: 3}
    depth 4: {lookahead: 4}

report:
  title: Bucket errors and look-ahead, reproduced
