// The 3PL with one guessing floor for all items. Variables are matched to true values by name.
data {
  // The observed responses, item after item. Every program is given these five.
  int<lower=1> n_persons;
  int<lower=1> n_items;
  array[n_items] int<lower=0> n_answers;
  array[sum(n_answers)] int<lower=1, upper=n_persons> person;
  array[sum(n_answers)] int<lower=0, upper=1> y;
  // From the method's `data` in the config.
  vector<lower=0>[2] guessing_prior;
}
transformed data {
  array[size(y)] int item;
  int last = 0;
  for (i in 1:n_items) {
    item[last + 1:last + n_answers[i]] = rep_array(i, n_answers[i]);
    last += n_answers[i];
  }
}
parameters {
  vector[n_persons] theta;
  vector<lower=0>[n_items] alpha;
  vector[n_items] beta;
  real<lower=0, upper=1> guessing;
}
model {
  theta ~ std_normal();
  alpha ~ lognormal(0, 0.5);
  beta ~ normal(0, 2);
  guessing ~ beta(guessing_prior[1], guessing_prior[2]);
  y ~ bernoulli(guessing + (1 - guessing) * inv_logit(alpha[item] .* (theta[person] - beta[item])));
}
