"""Fitting selection and pattern-mixture models to repeated measurements with dropout."""
