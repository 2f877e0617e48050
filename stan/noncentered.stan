// The optimized hierarchical 2PL of König, Spoden & Frey (2020), Equations 2.1 to 2.7.
functions {
  #include include/functions.stan
}
data {
  #include include/responses.stan
  #include include/separated_priors.stan
}
parameters {
  vector[n_persons] theta;
  matrix[n_items, 2] z;
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L_Omega;
}
transformed parameters {
  vector[n_items] alpha;
  vector[n_items] beta;
  {
    matrix[n_items, 2] xi = z * diag_pre_multiply(tau, L_Omega)';
    alpha = exp(mu[1] + xi[ : , 1]);
    beta = mu[2] + xi[ : , 2];
  }
}
model {
  y ~ two_pl(person, n_answers, theta, alpha, beta);  // 2.1
  theta ~ std_normal();                               // 2.2
  to_vector(z) ~ std_normal();                        // 2.3
  mu ~ normal(0, [mu_alpha_sd, mu_beta_sd]);          // 2.4, 2.5
  L_Omega ~ lkj_corr_cholesky(lkj_eta);               // 2.6
  tau ~ hyperprior(family, shape, scale);             // 2.7
}
generated quantities {
  real rho = L_Omega[2, 1];
}
