"""Simulation studies: config, data generation, stored fits and performance measures."""
