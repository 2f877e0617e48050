"""Ordinal factor analysis of real data: from a model in words and a table to named results."""
