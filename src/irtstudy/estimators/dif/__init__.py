"""Tests of differential item functioning. Each takes a model whose population has a reference."""
