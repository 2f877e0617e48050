"""Calibrating new items and persons on the scale of known items."""
