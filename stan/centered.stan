// The posterior of noncentered.stan, with the item parameters sampled directly.
functions {
  #include include/functions.stan
}
data {
  #include include/responses.stan
  #include include/separated_priors.stan
}
parameters {
  vector[n_persons] theta;
  array[n_items] vector[2] xi;  // log alpha, beta
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L_Omega;
}
transformed parameters {
  vector[n_items] alpha = exp(to_vector(xi[ : , 1]));
  vector[n_items] beta = to_vector(xi[ : , 2]);
}
model {
  y ~ two_pl(person, n_answers, theta, alpha, beta);
  theta ~ std_normal();
  xi ~ multi_normal_cholesky(mu, diag_pre_multiply(tau, L_Omega));
  mu ~ normal(0, [mu_alpha_sd, mu_beta_sd]);
  L_Omega ~ lkj_corr_cholesky(lkj_eta);
  tau ~ hyperprior(family, shape, scale);
}
generated quantities {
  real rho = L_Omega[2, 1];
}
