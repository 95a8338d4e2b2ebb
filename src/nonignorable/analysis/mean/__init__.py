"""Sensitivity analysis of a mean."""
