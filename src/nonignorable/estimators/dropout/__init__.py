"""Selection and pattern-mixture models for repeated measurements with dropout."""
