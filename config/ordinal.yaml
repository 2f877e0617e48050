# Pairwise likelihood, stochastic and in full, against least squares on ordinal factor models.
name: ordinal
seed: 20220921
replications: 100
generator: ordinal_factor
design:
  n_persons: [1000, 2000, 5000]
  n_items: 40
  n_factors: [4, 8]
  thresholds: [[-1.2, 0, 1.2]] # one level: a plain list would be crossed
  min_loading: 0.2
  max_loading: 0.8
methods:
  pairwise:
  gamma_0.05: {use: stochastic_pairwise, gamma: 0.05}
  gamma_0.1: {use: stochastic_pairwise, gamma: 0.1}
  gamma_0.2: {use: stochastic_pairwise, gamma: 0.2}
  ulsmv:
  wlsmv:
