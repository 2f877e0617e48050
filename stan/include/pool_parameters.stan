array[is_pooled && n_free(fixed_guessing)] real<offset=guessing_prior[1]> mu_guessing;
array[is_pooled && n_free(fixed_guessing)] real<lower=0> tau_guessing;
vector[n_free(fixed_guessing)] u_guessing;
array[is_pooled && n_free(fixed_spacing)] real<offset=spacing_prior[1]> mu_spacing;
array[is_pooled && n_free(fixed_spacing)] real<lower=0> tau_spacing;
vector[n_free(fixed_spacing)] u_spacing;
