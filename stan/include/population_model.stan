if (n_groups) {
  vector[2 * n_groups + n_terms] all = filled(fixed_population, population);
  vector[n_persons] theta_mean = all[group];
  if (n_terms) theta_mean += covariates' * tail(all, n_terms);
  theta ~ normal(theta_mean, exp(segment(all, n_groups + 1, n_groups))[group]);
  population ~ normal(0, population_sd[own_population]);
} else {
  theta ~ std_normal();
}
