"""Mathematics on arrays. Nothing here knows of estimators, files or studies."""
