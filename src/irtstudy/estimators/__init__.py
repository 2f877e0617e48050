"""Methods that turn responses into a `Fit`. Nothing here knows of files or studies."""
