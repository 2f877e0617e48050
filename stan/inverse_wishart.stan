// The standard hierarchical 2PL: centered, with an inverse Wishart prior on the covariance.
functions {
  #include include/functions.stan
}
data {
  #include include/responses.stan
  real<lower=0> mu_alpha_sd;
  real<lower=0> mu_beta_sd;
  real<lower=1> df;
  real<lower=0> scale;
}
parameters {
  vector[n_persons] theta;
  array[n_items] vector[2] xi;  // log alpha, beta
  vector[2] mu;
  cov_matrix[2] Sigma;
}
transformed parameters {
  vector[n_items] alpha = exp(to_vector(xi[ : , 1]));
  vector[n_items] beta = to_vector(xi[ : , 2]);
}
model {
  y ~ two_pl(person, n_answers, theta, alpha, beta);
  theta ~ std_normal();
  xi ~ multi_normal(mu, Sigma);
  mu ~ normal(0, [mu_alpha_sd, mu_beta_sd]);
  Sigma ~ inv_wishart(df, scale * identity_matrix(2));
}
generated quantities {
  vector[2] tau = sqrt(diagonal(Sigma));
  real rho = Sigma[1, 2] / prod(tau);
}
