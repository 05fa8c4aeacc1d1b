# The look-ahead paper's own setting: the quality of solutions where no proof is in reach.
#   snakemake --cores 16 --configfile studies/anytime.yaml

instances: [
  or_chain_39.fg, or_chain_70.fg, or_chain_151.fg, or_chain_230.fg,
  "42", "408", "412", "505",
  spin-glass,
  {model: studies/linkage, family: linkage},
]
results: results-anytime

ibounds:
  promedas: [12, 18]
  spot5: [4, 8]
  spin-glass: [2, 4]
  linkage: [6, 10]

ordering: {tries: 100}
keep_messages: false
errors:
  samples: 10000
  keep_tables: 0
explain: {instances: []}
repeats:
  count: 4
  search: true

search:
  time_limit: 2
  auto: false

report:
  title: Look-ahead without a proof
  detail: instances
