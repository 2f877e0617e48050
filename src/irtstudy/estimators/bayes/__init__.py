"""The Bayesian methods: priors, the two engines, and summaries of draws."""
