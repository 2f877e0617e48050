"""A calibration's figures and report."""
