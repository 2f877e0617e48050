"""The item families, one a module."""
