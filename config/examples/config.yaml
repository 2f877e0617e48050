# One method of each kind, on data from a generator of your own. Paths start from this file.
name: examples
seed: 1
replications: 5

generator: generators:two_groups
design:
  n_persons: [100, 200]
  n_items: 10
  gap: [0, 1.5]

mcmc: {chains: 2, warmup: 300, iterations: 500, thin: 1}
time_limit: 120 # seconds for one fit of your own methods

methods:
  # A built-in with another prior.
  tight_prior: {use: noncentered_exponential, rate: 4}
  # A Python function, with a setting.
  classical: {use: "methods:classical", lowest_correlation: 0.1}
  # A Stan program. It needs CmdStan: irtstudy install cmdstan
  # three_pl: {use: three_pl.stan, data: {guessing_prior: [2, 18]}}
  # A Python function that calls R's mirt. It needs R: irtstudy install peers
  # mirt: {use: "methods:mirt"}
