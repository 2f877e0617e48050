// A prior for adaptive and very short tests. docs/methods.md explains the prior.
functions {
  #include include/item_functions.stan
}
data {
  #include include/responses.stan
  #include include/formats.stan
  vector[n_items] exposure;
  vector[n_items] placement;
}
parameters {
  vector[n_persons] theta;
  vector[n_items] x;
  vector[n_items] w;  // minus the logit at about the ability of the item's takers
  real<lower=0> level;
  real gamma_alpha;
  real<lower=0> sigma_alpha;
  real mu_logit;
  real gamma_logit;
  real<lower=0> sigma_logit;
  #include include/pool_parameters.stan
}
transformed parameters {
  vector[n_items] alpha = (x + hypot(x, 0.6)) / 2;
  vector[n_items] beta = 0.8 * placement + w ./ alpha;
  #include include/pool_values.stan
}
model {
  vector[n_items] expected = (mu_logit + gamma_logit * placement) / hypot(level, 0.6);
  #include include/pool_model.stan
  theta ~ std_normal();
  x ~ normal(level * (1 + gamma_alpha * exposure), hypot(0.7, sigma_alpha));
  w ~ normal(alpha .* (expected - 0.8 * placement), hypot(1, sigma_logit));
  level ~ lognormal(0.35, 1);
  gamma_alpha ~ normal(0, 0.5);
  sigma_alpha ~ std_normal();
  mu_logit ~ normal(0, 4);
  gamma_logit ~ normal(0, 4);
  sigma_logit ~ normal(0, 2);
}
