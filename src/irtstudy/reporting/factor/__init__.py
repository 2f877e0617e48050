"""A factor model's report."""
