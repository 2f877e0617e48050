"""calibration.json: writing it, and reading it back."""
