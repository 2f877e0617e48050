"""The likelihoods of the families whose further parameters are pooled over the items."""
