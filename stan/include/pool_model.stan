y ~ items(person, n_answers, n_categories, is_graded, theta, alpha, beta, spacing, guessing,
          group, shifts);
u_guessing ~ pool(guessing_weight[own_guessing], mu_guessing, tau_guessing, guessing_prior);
u_spacing ~ pool(spacing_weight[own_spacing], mu_spacing, tau_spacing, spacing_prior);
