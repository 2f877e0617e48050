"""A study's figures and report."""
