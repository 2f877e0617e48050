# The same ten items in every replication, answered by skewed groups who skip some.
name: fixed-items
seed: 1
replications: 10
design:
  n_persons: [100, 200]
  items: items.csv
  skewness: [0, 1.5]
  missing: 0.1
mcmc: {chains: 4, warmup: 500, iterations: 500, thin: 1}
methods:
  nonhierarchical:
  mml:
