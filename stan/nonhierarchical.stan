// The 2PL with fixed priors on the item parameters.
functions {
  #include include/functions.stan
}
data {
  #include include/responses.stan
  real<lower=0> log_alpha_sd;
  real<lower=0> beta_sd;
}
parameters {
  vector[n_persons] theta;
  vector<lower=0>[n_items] alpha;
  vector[n_items] beta;
}
model {
  y ~ two_pl(person, n_answers, theta, alpha, beta);
  theta ~ std_normal();
  alpha ~ lognormal(0, log_alpha_sd);
  beta ~ normal(0, beta_sd);
}
