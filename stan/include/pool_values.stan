vector[rows(guessing_weight)] guessing
  = inv_logit(pooled(u_guessing, guessing_weight, mu_guessing, tau_guessing, guessing_prior));
vector[rows(spacing_weight)] spacing
  = pooled(u_spacing, spacing_weight, mu_spacing, tau_spacing, spacing_prior);
if (is_graded) spacing = exp(spacing);
