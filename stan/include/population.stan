// Groups and a regression. Without any group, theta is standard normal.
int<lower=0> n_groups;
int<lower=0> n_terms;
array[n_groups ? n_persons : 0] int<lower=1, upper=n_groups> group;
matrix[n_terms, n_persons] covariates;
// Of the means, the log SDs and the coefficients: 0 if held and NaN if free, and the prior's SD.
vector[2 * n_groups + n_terms] fixed_population;
vector[2 * n_groups + n_terms] population_sd;
