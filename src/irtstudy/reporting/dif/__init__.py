"""The report of a test for differential item functioning."""
