"""The likelihood of two-parameter logistic items."""
