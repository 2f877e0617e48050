// The paper's priors on (log alpha, beta), for Rasch, 3PL, graded and partial-credit items,
// with any groups, fixed items and shifts of a group's locations.
functions {
  #include include/functions.stan
  #include include/item_functions.stan
}
data {
  #include include/responses.stan
  #include include/formats.stan
  #include include/population.stan
  array[n_items] int<lower=0, upper=1> shares_slope;  // such an item has the slope exp(mu_alpha)
  vector[n_items] alpha_weight;
  vector[n_items] beta_weight;
  // Half-Cauchy, exponential, inverse gamma, inverse Wishart, or fixed at the SDs of mu.
  int<lower=1, upper=5> family;
  real<lower=0> mu_alpha_sd;
  real<lower=0> mu_beta_sd;
  real<lower=0> lkj_eta;
  real<lower=0> shape;  // the inverse Wishart's degrees of freedom
  real<lower=0> scale;
  int<lower=0> n_shifts;
  array[n_shifts, 2] int<lower=1> shifted;  // the group and the item
  vector<lower=0>[n_shifts] shift_scale;
  vector<lower=0>[n_shifts] shift_bend;
}
transformed data {
  #include include/free_places.stan
  array[n_free(fixed_alpha)] int unfixed_slope = free_of(fixed_alpha);
  vector[n_items] taken = fixed_alpha;
  for (i in 1:n_items) if (shares_slope[i]) taken[i] = 0;
  int n_slopes = n_free(taken);
  int n_betas = n_free(fixed_beta);
  array[n_slopes] int own_slope = free_of(taken);
  int has_level = is_pooled && n_betas;
  int is_wishart = family == 4 && n_slopes;
  int is_separated = family < 4 && n_slopes;
}
parameters {
  vector[n_persons] theta;
  vector[n_slopes] u_alpha;
  vector[n_betas] u_beta;
  array[(is_pooled && n_slopes) || sum(shares_slope)] real mu_alpha;
  array[has_level] real mu_beta;
  vector<lower=0>[has_level && !is_wishart ? 1 + is_separated : 0] spread;
  array[is_separated] cholesky_factor_corr[2] L_Omega;
  array[is_wishart] cov_matrix[2] Sigma;
  #include include/pool_parameters.stan
  vector[n_free(fixed_population)] population;
  vector[n_shifts] u_shift;
}
transformed parameters {
  matrix[2, 2] L = diag_matrix([mu_alpha_sd, rows(spread) ? spread[1] : mu_beta_sd]');
  vector[n_slopes] alpha_mean = rep_vector(sum(mu_alpha), n_slopes);
  vector[n_betas] beta_mean;
  vector[n_items] alpha;
  vector[n_items] beta;
  vector[n_shifts] shift = shift_scale .* sinh(shift_bend .* u_shift);
  #include include/pool_values.stan
  if (is_separated) L = diag_pre_multiply(spread, L_Omega[1]);
  if (is_wishart) L = cholesky_decompose(Sigma[1]);
  {
    vector[n_items] z = zeros_vector(n_items);
    z[own_slope] = z_scores(u_alpha, alpha_weight[own_slope], alpha_mean, L[1, 1]);
    alpha = filled(fixed_alpha, exp(sum(mu_alpha) + L[1, 1] * z[unfixed_slope]));
    beta_mean = sum(mu_beta) + L[2, 1] * z[own_beta];
    beta = filled(fixed_beta, beta_mean
                  + L[2, 2] * z_scores(u_beta, beta_weight[own_beta], beta_mean, L[2, 2]));
  }
}
model {
  matrix[n_shifts ? n_groups : 0, n_items] shifts = rep_matrix(0, n_shifts ? n_groups : 0, n_items);
  for (s in 1:n_shifts) shifts[shifted[s, 1], shifted[s, 2]] = shift[s];
  #include include/pool_model.stan
  #include include/population_model.stan
  u_shift ~ std_normal();
  u_alpha ~ level(alpha_weight[own_slope], alpha_mean, L[1, 1]);
  u_beta ~ level(beta_weight[own_beta], beta_mean, L[2, 2]);
  mu_alpha ~ normal(0, mu_alpha_sd);
  mu_beta ~ normal(0, mu_beta_sd);
  if (family < 4) spread ~ hyperprior(family, shape, scale);
  if (is_separated) L_Omega[1] ~ lkj_corr_cholesky(lkj_eta);
  if (is_wishart) Sigma[1] ~ inv_wishart(shape, scale * identity_matrix(2));
  if (family == 4 && rows(spread)) {  // the inverse Wishart's margin
    target += inv_gamma_lupdf(square(spread[1]) | (shape - 1) / 2, scale / 2) + log(spread[1]);
  }
}
generated quantities {
  array[is_pooled && n_slopes] real tau_alpha = rep_array(L[1, 1], is_pooled && n_slopes);
  array[has_level] real tau_beta = rep_array(norm2(L[2]), has_level);
  array[is_pooled && n_slopes] real rho = rep_array(L[2, 1] / norm2(L[2]), is_pooled && n_slopes);
}
