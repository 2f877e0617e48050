"""Loading, running and fingerprinting users' functions and Stan programs."""
