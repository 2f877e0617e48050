vector[rows(fixed_guessing)] guessing;
vector[rows(fixed_spacing)] spacing;
{
  vector[rows(u_guessing)] logits = pooled(u_guessing, guessing_weight[own_guessing],
                                           mu_guessing, tau_guessing, guessing_prior);
  vector[rows(u_spacing)] steps = pooled(u_spacing, spacing_weight[own_spacing],
                                         mu_spacing, tau_spacing, spacing_prior);
  if (is_graded) steps = exp(steps);
  guessing = filled(fixed_guessing, inv_logit(logits));
  spacing = filled(fixed_spacing, steps);
}
