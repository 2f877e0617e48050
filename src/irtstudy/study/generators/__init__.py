"""The built-in generators of data sets."""
