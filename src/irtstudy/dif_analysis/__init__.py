"""Testing one real data set for differential item functioning."""
