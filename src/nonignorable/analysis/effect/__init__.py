"""Estimating the treatment effect at every visit, under assumptions about dropouts."""
