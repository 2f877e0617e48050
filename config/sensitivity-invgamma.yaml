# The paper's "inverse gamma with mu = 1, sigma = 1" read as IG(1, 1), beside our IG(3, 2).
name: sensitivity-invgamma
seed: 20200401
replications: 100
generator: two_pl
design:
  n_persons: [50, 75, 100, 150, 200, 500]
  n_items: [25, 50]
  tau_alpha: 0.25
  tau_beta: 1
  rho: 0.3
mcmc: {chains: 4, warmup: 1000, iterations: 1000, thin: 1}
engine: numba
sem_engine: scipy
methods:
  noncentered_cauchy:
  noncentered_invgamma:
  invgamma_1_1: {use: noncentered_invgamma, shape: 1, scale: 1}
