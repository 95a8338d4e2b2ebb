"""Formulas: what they mean, and the columns that they make."""
