"""This package describes survey designs, and the replicates that give variances under them."""
