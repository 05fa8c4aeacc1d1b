# The papers' open questions: when does look-ahead pay, and what should guide it?
#   snakemake --cores 16 --configfile studies/lookahead.yaml

instances: [
  pedigree7, pedigree9, pedigree20, pedigree39,
  50-18-5, 50-20-5, 75-23-5, 75-25-5,
  pdb1btn, pdb1dvo, pdb1c52, pdb3nul,
]
results: results-lookahead

# A weak and a strong i-bound. At the weak one, most proofs take plain AOBB millions of nodes.
ibounds:
  pedigree7: [10, 16]
  pedigree9: [6, 10]
  pedigree: [4, 8]
  75-25-5: [8, 12]
  grid: [6, 9]
  pdb1btn: [2, 3]
  pdb: [1, 2]

keep_messages: false  # tables this small are built sooner than a job starts
errors:
  samples: 20000
  keep_tables: 0
repeats:
  count: 2
  search: true

explain: {instances: []}

search:
  time_limit: 10
  auto: false
  variants:
    # Is deeper better early on, and which depth proves soonest?
    depth 0: {lookahead: 0}
    depth 1: {lookahead: 1}
    depth 2: {lookahead: 2}
    depth 3: {lookahead: 3}
    depth 4: {lookahead: 4}
    adaptive: {lookahead: adaptive}

    # What do pruning the subtree and reuse each save?
    depth 2 unpruned: {lookahead: 2, prune_subtree: false}
    depth 4 unpruned: {lookahead: 4, prune_subtree: false}
    depth 2 no reuse: {lookahead: 2, reuse: false}
    depth 4 no reuse: {lookahead: 4, reuse: false}

    # Which error is the better guide? Each looks ahead to the worst quarter of buckets with error.
    relative mean: {lookahead: 2, error: relative, statistic: mean, quantile: 0.75}
    absolute mean: {lookahead: 2, error: absolute, statistic: mean, quantile: 0.75}
    absolute variance: {lookahead: 2, error: absolute, statistic: variance, quantile: 0.75}
    absolute max: {lookahead: 2, error: absolute, statistic: max, quantile: 0.75}
    visited mean: {lookahead: 2, error: visited, statistic: mean, quantile: 0.75}

    # Which errors does search meet, and where does look-ahead change the order of values?
    # Recording takes time, so these stand apart from the timed depths.
    visits depth 0: {lookahead: 0, record_visits: true}
    visits depth 1: {lookahead: 1, record_visits: true}

    # Anytime quality on decomposed problems, and the two bounds closing.
    rotating: {lookahead: 0, rotate: true}
    best-first: {algorithm: best-first}

residuals:
  depths: [1, 2, 4]

report:
  title: Look-ahead, compared
  detail: instances
