# Run it with: irtstudy run <this file> --cores 4
# Change anything and run it again: only the new fits are made.

# Results go to results/<name>/, under the folder where you run the command.
name: my-study
seed: 1
replications: 20 # data sets per cell

generator: two_pl # or irt (any item model), ordinal_factor, or your own module:function

# The generator's arguments. Lists are crossed: this design has 3 x 2 cells.
design:
  n_persons: [50, 100, 200]
  n_items: 20
  guessing: [0, 0.2] # a floor under P(correct), which the 2PL lacks
  # missing: 0.1     # share of answers missing at random
  # skewness: 1      # of ability, which keeps mean 0 and SD 1
  # mu_alpha: 0      # mean and SD of log discrimination
  # tau_alpha: 0.25
  # mu_beta: 0       # mean and SD of difficulty
  # tau_beta: 1
  # rho: 0.3         # their correlation
  # items: items.csv # the same items every time: columns alpha and beta, or a calibration's folder

# For every Bayesian method that sets none of its own. Iterations are per chain, after warm-up.
mcmc: {chains: 4, warmup: 1000, iterations: 1000, thin: 1}
engine: numba # or stan

# A label, then settings. `use` says what to run, and defaults to the label.
methods:
  noncentered_cauchy:
  nonhierarchical:
  mml:
  # wlsmv:
  # tight_prior: {use: noncentered_exponential, rate: 4}
  # mine: {use: "my_methods:fit"}  # a function in my_methods.py, beside this file
  # my_model: {use: my_model.stan}
  # `irtstudy init --examples FOLDER` writes a working example of each.
