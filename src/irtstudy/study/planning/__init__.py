"""Finding the sample size that reaches a target."""
