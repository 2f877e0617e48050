"""The log densities of item response models, and the parts that they are composed of."""
