// A prior for adaptive and very short tests. docs/methods.md explains the prior.
functions {
  #include include/item_functions.stan
}
data {
  #include include/responses.stan
  #include include/formats.stan
  #include include/population.stan
  vector[n_items] exposure;
  vector[n_items] placement;
}
transformed data {
  #include include/free_places.stan
  int k = n_free(fixed_beta);
  vector[k] place = placement[own_beta];
  int has_level = k > 0;
  matrix[0, 0] shifts;
}
parameters {
  vector[n_persons] theta;
  vector[k] x;
  vector[k] w;  // minus the logit at about the ability of the item's takers
  array[has_level] real<lower=0> level;
  array[has_level] real gamma_alpha;
  array[has_level] real<lower=0> sigma_alpha;
  array[has_level] real mu_logit;
  array[has_level] real gamma_logit;
  array[has_level] real<lower=0> sigma_logit;
  #include include/pool_parameters.stan
  vector[n_free(fixed_population)] population;
}
transformed parameters {
  vector[n_items] alpha = filled(fixed_alpha, (x + hypot(x, 0.6)) / 2);
  vector[n_items] beta = filled(fixed_beta, 0.8 * place + w ./ alpha[own_beta]);
  #include include/pool_values.stan
}
model {
  #include include/pool_model.stan
  #include include/population_model.stan
  if (has_level) {
    vector[k] expected = (mu_logit[1] + gamma_logit[1] * place) / hypot(level[1], 0.6);
    x ~ normal(level[1] * (1 + gamma_alpha[1] * exposure[own_beta]), hypot(0.7, sigma_alpha[1]));
    w ~ normal(alpha[own_beta] .* (expected - 0.8 * place), hypot(1, sigma_logit[1]));
  }
  level ~ lognormal(0.35, 1);
  gamma_alpha ~ normal(0, 0.5);
  sigma_alpha ~ std_normal();
  mu_logit ~ normal(0, 4);
  gamma_logit ~ normal(0, 4);
  sigma_logit ~ normal(0, 2);
}
