"""Comparing selection and pattern-mixture models of a trial with dropout."""
