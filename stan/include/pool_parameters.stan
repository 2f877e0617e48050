array[is_pooled && rows(guessing_weight)] real<offset=guessing_prior[1]> mu_guessing;
array[is_pooled && rows(guessing_weight)] real<lower=0> tau_guessing;
vector[rows(guessing_weight)] u_guessing;
array[is_pooled && rows(spacing_weight)] real<offset=spacing_prior[1]> mu_spacing;
array[is_pooled && rows(spacing_weight)] real<lower=0> tau_spacing;
vector[rows(spacing_weight)] u_spacing;
