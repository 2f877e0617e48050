"""All that integrates theta out on a grid: marginal maximum likelihood and scoring."""
