// Equation 2.1, one item at a time: logit P(y = 1) = alpha theta - alpha beta.
real two_pl_lpmf(array[] int y, array[] int person, array[] int n_answers,
                 vector theta, vector alpha, vector beta) {
  matrix[rows(theta), 1] ability = to_matrix(theta);
  real total = 0;
  int last = 0;
  for (i in 1:size(n_answers)) {
    int first = last + 1;
    last += n_answers[i];
    if (n_answers[i] == rows(theta)) {
      total += bernoulli_logit_glm_lupmf(y[first:last] | ability, -alpha[i] * beta[i], [alpha[i]]');
    } else if (n_answers[i] > 0) {
      total += bernoulli_logit_glm_lupmf(y[first:last] | ability[person[first:last]],
                                         -alpha[i] * beta[i], [alpha[i]]');
    }
  }
  return total;
}

// Equation 2.7 and its two alternatives.
real hyperprior_lpdf(vector tau, int family, real shape, real scale) {
  if (family == 1) return cauchy_lupdf(tau | 0, scale);
  if (family == 2) return exponential_lupdf(tau | 1 / scale);
  return inv_gamma_lupdf(tau | shape, scale);
}
