"""Calibrating a real test, storing the result, and scoring new people against it."""
