# A small part of the paper's study, for a first look.
name: quick
seed: 20200401
replications: 8
generator: two_pl
design:
  n_persons: [50, 100, 200]
  n_items: [25, 50]
  tau_alpha: 0.25
  tau_beta: 1
  rho: 0.3
mcmc: {chains: 4, warmup: 400, iterations: 600, thin: 1}
engine: numba
sem_engine: scipy
methods:
  noncentered_cauchy:
  noncentered_exponential:
  noncentered_invgamma:
  centered_cauchy:
  centered_exponential:
  centered_invgamma:
  inverse_wishart:
  nonhierarchical:
  ulsmv:
  wlsmv:
  mml: # not in the paper
