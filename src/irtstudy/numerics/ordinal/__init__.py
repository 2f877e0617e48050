"""Kernels on the two-way tables of pairs of ordinal items."""
