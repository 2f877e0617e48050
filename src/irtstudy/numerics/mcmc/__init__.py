"""Stan's sampler, for any log density."""
