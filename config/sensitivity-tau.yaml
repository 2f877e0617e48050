# The paper generates every test with tau_alpha = 0.25. Do its findings hold at other values?
name: sensitivity-tau
seed: 20200401
replications: 100
generator: two_pl
design:
  n_persons: 100
  n_items: 25
  tau_alpha: [0.1, 0.25, 0.5]
  tau_beta: 1
  rho: 0.3
mcmc: {chains: 4, warmup: 1000, iterations: 1000, thin: 1}
engine: numba
sem_engine: scipy
methods:
  noncentered_cauchy:
  noncentered_exponential:
  noncentered_invgamma:
  inverse_wishart:
  nonhierarchical:
  ulsmv:
  wlsmv:
  mml: # not in the paper
