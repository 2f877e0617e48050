"""Judging a factor solution, by rules that are the same for every estimator."""
