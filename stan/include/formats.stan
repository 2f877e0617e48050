// Each item's format, and the priors of its spacings or its guessing.
array[n_items] int<lower=2> n_categories;
int<lower=0, upper=1> is_graded;     // or else partial credit, for items of more than two categories
int<lower=0, upper=1> has_guessing;  // for those of two
int<lower=0, upper=1> is_pooled;     // or else each level's mean and SD are fixed
// The mean and SD of the level's mean, and the scale of its half-normal SD.
vector[3] spacing_prior;
vector[3] guessing_prior;
// How far each value is centered.
vector[sum(n_categories) - 2 * n_items] spacing_weight;
vector[has_guessing * n_binary(n_categories)] guessing_weight;
// The values of fixed items, and NaN for the others.
vector[n_items] fixed_alpha;
vector[n_items] fixed_beta;
vector[rows(spacing_weight)] fixed_spacing;
vector[rows(guessing_weight)] fixed_guessing;
