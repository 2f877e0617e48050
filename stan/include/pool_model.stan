y ~ items(person, n_answers, n_categories, is_graded, theta, alpha, beta, spacing, guessing);
u_guessing ~ pool(guessing_weight, mu_guessing, tau_guessing, guessing_prior);
u_spacing ~ pool(spacing_weight, mu_spacing, tau_spacing, spacing_prior);
