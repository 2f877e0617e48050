int n_binary(array[] int n_categories) {
  int count = 0;
  for (n in n_categories) count += n == 2;
  return count;
}

// `fixed` has NaN where a value is free.
int n_free(vector fixed) {
  int count = 0;
  for (x in fixed) count += is_nan(x);
  return count;
}

array[] int free_of(vector fixed) {
  array[n_free(fixed)] int places;
  int count = 0;
  for (i in 1:rows(fixed)) {
    if (is_nan(fixed[i])) {
      count += 1;
      places[count] = i;
    }
  }
  return places;
}

vector filled(vector fixed, vector free) {
  vector[rows(fixed)] values = fixed;
  array[rows(free)] int places = free_of(fixed);
  values[places] = free;
  return values;
}

// x ~ N(mean, sd), sampled as u ~ N(weight mean, sd^weight).
vector z_scores(vector u, vector weight, vector mean, real sd) {
  return (u - weight .* mean) ./ exp(weight * log(sd));
}

real level_lpdf(vector u, vector weight, vector mean, real sd) {
  return normal_lupdf(u | weight .* mean, exp(weight * log(sd)));
}

vector pooled(vector u, vector weight, array[] real mu, array[] real tau, vector prior) {
  real mean = size(mu) ? mu[1] : prior[1];
  real sd = size(tau) ? tau[1] : prior[3];
  return mean + sd * z_scores(u, weight, rep_vector(mean, rows(u)), sd);
}

real pool_lpdf(vector u, vector weight, array[] real mu, array[] real tau, vector prior) {
  real mean = size(mu) ? mu[1] : prior[1];
  return level_lupdf(u | weight, rep_vector(mean, rows(u)), size(tau) ? tau[1] : prior[3])
         + normal_lupdf(mu | prior[1], prior[2]) + normal_lupdf(tau | 0, prior[3]);
}

// An item's betas have the mean beta, and its spacings between them. `shifts` is groups x items,
// and adds to beta, unless it is empty.
real items_lpmf(array[] int y, array[] int person, array[] int n_answers, array[] int n_categories,
                int is_graded, vector theta, vector alpha, vector beta, vector spacing,
                vector guessing, array[] int group, matrix shifts) {
  real total = 0;
  int last = 0;
  int n_spacings = 0;
  int n_guessed = 0;
  for (i in 1:size(n_answers)) {
    int m = n_categories[i] - 1;
    array[n_answers[i]] int own = y[last + 1:last + n_answers[i]];
    array[n_answers[i]] int takers = person[last + 1:last + n_answers[i]];
    vector[n_answers[i]] rise = alpha[i] * theta[takers];
    vector[m] offsets = cumulative_sum(append_row(0, spacing[n_spacings + 1:n_spacings + m - 1]));
    vector[m] cuts = alpha[i] * (beta[i] + offsets - mean(offsets));
    if (rows(shifts)) rise -= alpha[i] * shifts[group[takers], i];
    last += n_answers[i];
    n_spacings += m - 1;
    if (m == 1 && rows(guessing)) {
      n_guessed += 1;
      real c = guessing[n_guessed];
      for (j in 1:n_answers[i]) {
        real logit = rise[j] - cuts[1];
        total += own[j] ? log(c + (1 - c) * inv_logit(logit)) : log1m(c) + log1m_inv_logit(logit);
      }
    } else if (m == 1) {
      total += bernoulli_logit_lupmf(own | rise - cuts[1]);
    } else if (is_graded) {
      for (j in 1:n_answers[i]) total += ordered_logistic_lupmf(own[j] + 1 | rise[j], cuts);
    } else {
      vector[m + 1] sums = cumulative_sum(append_row(0, cuts));
      vector[m + 1] codes = linspaced_vector(m + 1, 0, m);
      for (j in 1:n_answers[i]) total += categorical_logit_lupmf(own[j] + 1 | codes * rise[j] - sums);
    }
  }
  return total;
}
