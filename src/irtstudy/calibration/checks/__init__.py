"""What the answers and the fit are checked for."""
