// The yardstick: noncentered_cauchy as the paper formulates it, with one response a row and one
// bernoulli_logit over all rows. It is compiled with default flags.
data {
  int<lower=1> n_persons;
  int<lower=1> n_items;
  int<lower=1> n_rows;
  array[n_rows] int<lower=1, upper=n_persons> person;
  array[n_rows] int<lower=1, upper=n_items> item;
  array[n_rows] int<lower=0, upper=1> y;
}
parameters {
  vector[n_persons] theta;
  matrix[2, n_items] z;
  vector[2] mu;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L_Omega;
}
transformed parameters {
  matrix[n_items, 2] xi = (diag_pre_multiply(tau, L_Omega) * z)';
  vector[n_items] alpha = exp(mu[1] + xi[ : , 1]);
  vector[n_items] beta = mu[2] + xi[ : , 2];
}
model {
  theta ~ normal(0, 1);
  to_vector(z) ~ normal(0, 1);
  mu[1] ~ normal(0, 1);
  mu[2] ~ normal(0, 2);
  L_Omega ~ lkj_corr_cholesky(4);
  tau ~ cauchy(0, 1);
  y ~ bernoulli_logit(alpha[item] .* (theta[person] - beta[item]));
}
