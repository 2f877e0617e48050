// The observed responses, item after item. Missing ones are left out.
int<lower=1> n_persons;
int<lower=1> n_items;
array[n_items] int<lower=0, upper=n_persons> n_answers;
array[sum(n_answers)] int<lower=1, upper=n_persons> person;
array[sum(n_answers)] int<lower=0> y;
