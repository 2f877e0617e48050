"""A study's folder: where its files are, and how they are read and written."""
