real<lower=0> mu_alpha_sd;
real<lower=0> mu_beta_sd;
real<lower=0> lkj_eta;
int<lower=1, upper=3> family;  // of the hyperprior: half-Cauchy, exponential, inverse gamma
real<lower=0> shape;
real<lower=0> scale;
