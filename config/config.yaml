# The study of König, Spoden and Frey (2020), exactly. README.md explains each key.
name: paper
seed: 20200401
replications: 100
generator: two_pl
design:
  n_persons: [50, 75, 100, 150, 200, 500]
  n_items: [25, 50]
  tau_alpha: 0.25
  tau_beta: 1
  rho: 0.3
mcmc: {chains: 4, warmup: 5000, iterations: 5000, thin: 5}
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
